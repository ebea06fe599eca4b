import json
from dataclasses import replace

import pytest

import wholeword
from support.bases import published, run_spec, small
from support.corpora import clinical_notes
from support.tiny_models import TINY, save_tiny, torch, transformers
from wholeword.adaptation.checks import causal, encoders
from wholeword.adaptation.checks.examination import Examination
from wholeword.adaptation.checks.material import choose_material, term_ids
from wholeword.adaptation.checks.running import Runner
from wholeword.adaptation.checks.verdict import judge
from wholeword.adaptation.fitting.contexts import FRAMES, QUESTIONS
from wholeword.adaptation.model.loading import load_model
from wholeword.adaptation.texts import Passages
from wholeword.formats.id_map import map_ids

GPT2 = "distilbert/distilgpt2"
NOTES = clinical_notes(40, seed=3)
DRUGS = [
    "naloxone", "warfarin", "metoprolol", "lisinopril", "furosemide", "heparin", "ceftriaxone", "enoxaparin",
    "vancomycin", "prednisone", "ibuprofen", "amoxicillin",
]  # fmt: skip
ORDERS = [f"The patient was given {drug} at night." for drug in DRUGS]


@pytest.fixture(scope="module")
def with_drugs():
    return run_spec(ORDERS, DRUGS, extend=published(GPT2), new_tokens=100).tokenizer


@pytest.fixture(scope="module")
def extended():
    return run_spec(NOTES, extend=small("wordpiece"), new_tokens=60).tokenizer


def check_unchanged(model, new, passages):
    """Test a model against itself, on the terms and sentences that `new` would change."""
    source, texts = load_model(str(model)), Passages(measured=passages, measured_on="corpus")
    examination = Examination(source, source.tokenizer, {}, texts, "cpu", lambda stage, done: None)
    examination.material = choose_material(texts, new, source.tokenizer, map_ids(new, source.tokenizer))
    return examination.compare_with(examination.probe_original())


def test_the_mean_of_the_pieces_gets_a_poor_verdict(with_drugs, tmp_path):
    (tmp_path / "orders.txt").write_text("\n".join(ORDERS))
    result = wholeword.adapt(GPT2, with_drugs, tmp_path / "new", corpus=tmp_path / "orders.txt")
    checks = result.checks
    assert checks.terms_in_text == len(DRUGS) and checks.repeated.before > 0.5
    assert checks.repeated.after < 0.2 and checks.recognised < 0.75
    assert result.verdict.level == "poor" and "`train_on`" in result.verdict.advice[0]
    assert len(checks.worst_terms) == 10 and any(each.before != each.after for each in checks.answers)


def test_an_unchanged_causal_model_gets_perfect_figures(with_drugs):
    checks = check_unchanged(GPT2, with_drugs, ORDERS[:2])
    assert checks.recognised == checks.repeated.ratio == checks.bits_per_byte.ratio == 1
    assert checks.worst_terms == [] and all(each.before == each.after != "" for each in checks.answers)
    assert judge(checks, None, 100, 1).level == "good"


@pytest.mark.parametrize(
    ("head", "unit"),
    [("BertForTokenClassification", "words"), ("BertForSequenceClassification", "sentences")],
)
def test_an_encoder_keeps_its_vectors_and_labels_only_if_it_is_unchanged(extended, tmp_path, head, unit):
    labels = {"id2label": dict(enumerate(["O", "DRUG", "DOSE", "SIGN"])), "initializer_range": 0.5}
    config = transformers.BertConfig(vocab_size=600, pad_token_id=3, **labels, **TINY)
    save_tiny(tmp_path / "old", getattr(transformers, head), config, small("wordpiece"))
    same = check_unchanged(tmp_path / "old", extended, NOTES)
    figures = same.vectors.cosine_terms, same.vectors.cosine_sentences, same.vectors.neighbours_kept
    assert figures == pytest.approx((1, 1, 1), abs=1e-5) and same.vectors.rebuild_index is False
    assert (same.recognised, same.labels.unit, same.labels.kept) == (1, unit, 1)

    (tmp_path / "notes.txt").write_text("\n".join(NOTES))
    changed = wholeword.adapt(
        tmp_path / "old", extended, tmp_path / "new", corpus=tmp_path / "notes.txt"
    ).checks
    assert changed.vectors.cosine_terms < 0.99 and changed.vectors.rebuild_index and changed.labels.kept < 1


@pytest.mark.parametrize("config", [{"pooling_mode_cls_token": True}, {"pooling_mode": "cls"}])
def test_vectors_are_pooled_as_the_model_says(tmp_path, config):
    sizes = transformers.BertConfig(vocab_size=600, pad_token_id=3, max_position_embeddings=16, **TINY)
    model = save_tiny(tmp_path, transformers.BertModel, sizes, small("wordpiece"))
    modules = [{"path": "1_Pooling", "type": "sentence_transformers.models.Pooling"}]
    (tmp_path / "modules.json").write_text(json.dumps(modules))
    (tmp_path / "1_Pooling").mkdir()
    (tmp_path / "1_Pooling" / "config.json").write_text(json.dumps(config))
    source = load_model(str(tmp_path))
    runner = Runner(source.network, source.tokenizer, lambda count: None)
    vectors, _ = encoders.embed(runner, [NOTES[0], "the patient"], encoders.own_pooling(source.companions))
    first = model(torch.tensor([source.tokenizer.tokenizer.encode("the patient").ids]))[0][0, 0]
    assert torch.allclose(vectors[1], first / first.norm(), atol=1e-5)


def test_a_chat_model_is_asked_through_its_template_and_keeps_its_settings(tmp_path):
    config = transformers.LlamaConfig(vocab_size=600, bos_token_id=0, eos_token_id=0, **TINY)
    model, seen = save_tiny(tmp_path, transformers.LlamaForCausalLM, config, small("bpe")), []
    model.generation_config.repetition_penalty = 9.0
    model.get_input_embeddings().register_forward_pre_hook(lambda _, ids: seen.append(ids[0][0].tolist()))
    template = "USER {{ messages[0].content }}{% if add_generation_prompt %} BOT{% endif %}"
    chat = replace(small("bpe"), config={"chat_template": template})
    [(question, _)] = causal.answers(Runner(model, chat, lambda count: None), [" naloxone"])
    assert chat.tokenizer.decode(seen[0]) == f"USER {question} BOT" and "naloxone" in question
    assert model.generation_config.repetition_penalty == 9.0


def test_terms_come_from_the_measured_text_first_and_are_whole_only_in_the_new_tokenizer(with_drugs):
    old = published(GPT2)
    material = choose_material(Passages(measured=ORDERS[:2]), with_drugs, old, map_ids(with_drugs, old))
    assert sorted(material.terms[:2]) == [" naloxone", " warfarin"] and material.terms_in_text == 2
    assert {f" {drug}" for drug in DRUGS} <= set(material.terms)
    assert {len(ids) for ids in term_ids(with_drugs, material.terms)} == {1}
    assert min(map(len, term_ids(old, material.terms))) > 1


def test_terms_are_found_in_a_script_without_spaces():
    notes = [f"{at}，糖尿病，高血压。" for at in range(20)]
    new = run_spec(notes, extend=small("bpe"), new_tokens=40).tokenizer
    material = choose_material(Passages(measured=notes), new, small("bpe"), map_ids(new, small("bpe")))
    assert {"糖尿病", "高血压"} <= set(material.terms[: material.terms_in_text])


def test_no_prompt_shares_three_words_in_a_row_with_a_frame_that_is_trained_on():
    def runs(texts):
        split = [text.replace("{}", " {} ").lower().split() for text in texts]
        return {run for words in split for run in zip(words, words[1:], words[2:], strict=False)}

    assert not runs([*FRAMES, *QUESTIONS]) & runs([*causal.MEANING_PROMPTS, *causal.REPEAT_PROMPTS])
