"""Fitting brings the model nearer to the original, for every kind of model, and changes nothing else."""

import copy
from functools import cache

import pytest

from support.bases import published, run_spec, small
from support.corpora import JARGON, clinical_notes
from support.tiny_models import torch, transformers
from wholeword.adaptation.fitting import input_rows, light_training, output_rows, predictions
from wholeword.adaptation.fitting.fit import OriginalRows, fit_rows
from wholeword.adaptation.fitting.network import Network
from wholeword.adaptation.model.rows import is_tied, move_rows
from wholeword.errors import SpecError
from wholeword.formats.id_map import keeps_ids, map_ids

NOTES = clinical_notes(40, seed=5)
TINY = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 32}
MODELS = {
    "LlamaForCausalLM": ("bpe", TINY | {"tie_word_embeddings": True}),
    "PhiForCausalLM": ("bpe", TINY),
    "GPT2LMHeadModel": ("bpe", {"n_embd": 32, "n_layer": 2, "n_head": 2}),
    "Gemma2ForCausalLM": ("bpe", TINY | {"num_key_value_heads": 2, "head_dim": 16}),
    "BertModel": ("wordpiece", TINY),
    "BertForTokenClassification": ("wordpiece", TINY),
    "BertForMaskedLM": ("wordpiece", TINY),
    "ModernBertForMaskedLM": ("wordpiece", TINY | {"pad_token_id": 0}),
    "T5ForConditionalGeneration": ("bpe", {"d_model": 32, "d_ff": 32, "d_kv": 16, "num_layers": 2}),
}


@pytest.fixture(autouse=True)
def few_steps(monkeypatch):
    monkeypatch.setattr(output_rows, "STEPS", 30)
    monkeypatch.setattr(light_training, "STEPS", 5)
    monkeypatch.setattr(predictions, "ORDINARY_TOKENS_PER_ROUND", 400)
    monkeypatch.setattr(predictions, "FEWEST_REPEATS_PER_ROUND", 1)
    monkeypatch.setattr(predictions, "_OWN_TEXTS", 2)
    monkeypatch.setattr(predictions, "_OWN_TEXT_TOKENS", 4)


@cache
def new_vocabulary(kind):
    fields = {"special_tokens": ["[PAD]", "[MASK]"]} if kind == "wordpiece" else {}
    return run_spec(NOTES, algorithm=kind, vocab_size=400, **fields).tokenizer


@cache
def extension(kind):
    return run_spec(NOTES, extend=new_vocabulary(kind), new_tokens=20).tokenizer


def tiny(architecture):
    """Return a random model, its tokenizer of 400 entries, and an extension of that."""
    torch.manual_seed(0)
    kind, (algorithm, settings) = getattr(transformers, architecture), MODELS[architecture]
    model = kind(kind.config_class(vocab_size=400, **settings)).eval()
    return model, new_vocabulary(algorithm), extension(algorithm)


def adapted(model, old, new, passages=NOTES, **options):
    """Return a copy with the mean of the pieces, a fitted copy, and what fitting reported."""
    model, mapped = copy.deepcopy(model), map_ids(new, old)
    original, sizes = OriginalRows.of(model), (each.tokenizer.get_vocab_size() for each in (old, new))
    move_rows(model, mapped, *sizes, keeps_rows=keeps_ids(new, old))
    means = copy.deepcopy(model)
    options = {"seed": 0, "seconds": None, "light_training": False, "progress": lambda *_: None} | options
    return means, model, fit_rows(model, original, new, old, mapped, passages, **options)


@torch.no_grad()
def term_states(model, tokenizer, terms):
    """Return the state from which the model's head would read each term, in a sentence not trained on.

    A model without a head is used for the vector of a query, which is here the term alone.
    """
    body = model.get_encoder() if model.config.is_encoder_decoder else model.base_model
    found = []
    for term in terms:
        encoding = tokenizer.tokenizer.encode(term if body is model else f"so we had {term}")
        own = [at for at, (_, end) in enumerate(encoding.offsets) if end > len("so we had ")]
        states = body(torch.tensor([encoding.ids]))[0][0]
        if body is model:
            found.append(torch.nn.functional.normalize(states.mean(0), dim=0))
            continue
        states = states[own]
        is_causal = model.can_generate() and not model.config.is_encoder_decoder
        found.append(
            states[-1] if is_causal else states[0] if hasattr(model, "classifier") else states.mean(0)
        )
    return torch.stack(found)


@pytest.mark.parametrize("architecture", MODELS)
def test_states_come_nearer_to_the_original_and_old_weights_stay(architecture):
    model, old, new = tiny(architecture)
    means, fitted, report = adapted(model, old, new)
    terms = [new.tokenizer.decode([token]).strip("# ") for token in range(400, 420)]
    wanted = term_states(model, old, terms)
    before, after = (torch.dist(term_states(each, new, terms), wanted) for each in (means, fitted))
    assert after < before
    ids = {"input_ids": torch.tensor([range(100, 120)])}
    ids |= {"decoder_input_ids": ids["input_ids"]} if model.config.is_encoder_decoder else {}
    assert torch.allclose(fitted(**ids)[0][..., :400], model(**ids)[0], atol=1e-4)
    assert (report.rows_fitted, report.untied) == (20, bool(is_tied(model)))
    assert report.parameters_added == fitted.num_parameters() - means.num_parameters()
    assert report.output_rows_fitted == architecture.endswith(("LM", "LMHeadModel"))


def test_refining_brings_the_predictions_after_a_term_nearer_to_the_original(monkeypatch):
    model, old, new = tiny("GPT2LMHeadModel")
    terms = [new.tokenizer.decode([token]).strip() for token in range(400, 420)]

    def error(rounds):
        monkeypatch.setattr(input_rows, "ROUNDS", 2)
        monkeypatch.setattr(input_rows, "REFINING_ROUNDS", rounds)
        fitted = adapted(model, old, new)[1]
        return model.lm_head(term_states(fitted, new, terms) - term_states(model, old, terms)).norm()

    assert error(6) < error(0)


@torch.no_grad()
def log_probability(model, tokenizer, prompt, terms):
    """Return the mean log probability of each term after the prompt, which may name it."""
    rows = [torch.tensor([tokenizer.tokenizer.encode(f"{prompt.format(it)} {it}").ids]) for it in terms]
    return sum(model(ids[:, :-1]).logits[0, -1].log_softmax(0)[ids[0, -1]] for ids in rows) / len(rows)


def test_a_real_model_learns_to_expect_a_term_that_it_has_just_read(monkeypatch):
    monkeypatch.setattr(input_rows, "ROUNDS", 6)
    monkeypatch.setattr(input_rows, "REFINING_ROUNDS", 0)
    monkeypatch.setattr(output_rows, "STEPS", 60)
    monkeypatch.setattr(predictions, "ROUNDS", 2)
    monkeypatch.setattr(predictions, "FEWEST_REPEATS_PER_ROUND", 96)
    old, model = published("gpt2"), transformers.GPT2LMHeadModel.from_pretrained("distilbert/distilgpt2")
    new = run_spec(NOTES, JARGON.split()[:12], extend=old, new_tokens=24, glossary_share=1).tokenizer
    terms = [term for term in JARGON.split() if (new.tokenizer.token_to_id(f"Ġ{term}") or 0) >= 50257]
    means, fitted, _ = adapted(model.eval(), old, new)
    named, unnamed = (f"We ordered {what} for her.\nWe ordered" for what in ("{}", "lunch"))
    assert len(terms) > 5
    after = log_probability(fitted, new, named, terms)
    assert after > log_probability(means, new, named, terms) + 2
    assert after > log_probability(fitted, new, unnamed, terms) + 2


def test_a_real_model_expects_a_curly_quote_in_other_text_about_as_much_as_before(monkeypatch):
    monkeypatch.setattr(input_rows, "ROUNDS", 2)
    monkeypatch.setattr(input_rows, "REFINING_ROUNDS", 0)
    monkeypatch.setattr(output_rows, "STEPS", 50)
    monkeypatch.setattr(predictions, "ROUNDS", 1)
    old, model = published("gpt2"), transformers.GPT2LMHeadModel.from_pretrained("distilbert/distilgpt2")
    notes = [note.replace(".", "” now.") for note in NOTES]
    new = run_spec(notes, extend=old, new_tokens=8).tokenizer
    (quote,), (opener, _) = (each.tokenizer.encode("”").ids for each in (new, old))
    prompts = ["He called it “the best", "The sign said “welcome", "She wrote a song named “Rain"]
    ids = [torch.tensor([old.tokenizer.encode(prompt).ids]) for prompt in prompts]

    def error(trust):
        monkeypatch.setattr(output_rows, "_TRUST_IN_ORIGINAL", trust)
        fitted = adapted(model.eval(), old, new, notes)[1]
        assert (fitted.lm_head.weight[:50257] != model.lm_head.weight).any(1).nonzero().tolist() == [[opener]]
        before = torch.stack([model(each).logits[0, -1].softmax(0)[opener] for each in ids])
        after = torch.stack([fitted(each).logits[0, -1].softmax(0)[[opener, quote]].sum() for each in ids])
        return (after / before).log().abs().mean()

    assert error(output_rows._TRUST_IN_ORIGINAL) < error(0) / 2


@pytest.mark.parametrize("architecture", ["LlamaForCausalLM", "PhiForCausalLM"])
def test_phrases_lower_the_output_rows_of_their_first_words_and_of_no_other_old_token(architecture):
    model, old, _ = tiny(architecture)
    notes = [note + " and the dose" * 20 for note in NOTES]
    new = run_spec(notes, extend=old, new_tokens=20, phrases=1).tokenizer
    spelled = {new.tokenizer.decode([token]).strip(): pieces for token, pieces in map_ids(new, old).items()}
    openers = sorted({pieces[0] for text, pieces in spelled.items() if " " in text})
    fitted = adapted(model, old, new, notes)[1]
    changed = (fitted.lm_head.weight[:400] != model.lm_head.weight).any(1).nonzero()[:, 0].tolist()
    assert changed == openers != []
    ids = torch.tensor([range(100, 140)])
    assert fitted(ids).logits[..., openers].mean() < model(ids).logits[..., openers].mean()


@torch.no_grad()
def sentence_vectors(model, tokenizer, terms):
    rows = [tokenizer.tokenizer.encode(f"so we had {term} for weeks").ids for term in terms]
    return torch.stack([model(torch.tensor([ids]))[0][0].mean(0) for ids in rows])


def test_a_real_encoder_comes_nearer_on_sentences_that_it_was_not_fitted_on():
    name = "sentence-transformers/all-MiniLM-L6-v2"
    old, model = published(name), transformers.AutoModel.from_pretrained(name).eval()
    new = run_spec(NOTES, extend=old, new_tokens=8).tokenizer
    terms = [entry for entry, token in new.layout.vocab.items() if token >= 30522 and entry.isalpha()]
    wanted = sentence_vectors(model, old, terms)
    before, after = (
        torch.cosine_similarity(sentence_vectors(each, new, terms), wanted).mean()
        for each in adapted(model, old, new)[:2]
    )
    assert after > before + 0.05


def test_the_seed_decides_the_result():
    model, old, new = tiny("GPT2LMHeadModel")
    first, again, other = (adapted(model, old, new, seed=seed)[1].lm_head.weight for seed in (1, 1, 2))
    assert torch.equal(first, again)
    assert not torch.equal(first, other)


@pytest.mark.parametrize("architecture", ["LlamaForCausalLM", "BertForMaskedLM"])
def test_a_budget_that_is_gone_at_once_still_gives_a_whole_model(architecture):
    _, fitted, report = adapted(*tiny(architecture), seconds=0, light_training=True)
    assert report.cut_short
    assert all(tensor.isfinite().all() for tensor in fitted.state_dict().values())


def test_progress_rises_to_the_end_and_can_cancel():
    shares = []
    assert not adapted(*tiny("BertModel"), progress=lambda _, done: shares.append(done))[2].cut_short
    assert shares == sorted(shares)
    assert (shares[0], shares[-1]) == (0, 1)

    def cancel(stage, done):
        if done > 0.5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        adapted(*tiny("BertModel"), progress=cancel)


def test_a_tokenizer_with_nothing_new_is_refused():
    model, old, _ = tiny("LlamaForCausalLM")
    with pytest.raises(SpecError, match="nothing to fit"):
        adapted(model, old, old)


@pytest.mark.parametrize("architecture", ["LlamaForCausalLM", "GPT2LMHeadModel", "BertModel"])
def test_light_training_under_a_wholly_new_vocabulary_leaves_a_plain_model(architecture):
    model, old, _ = tiny(architecture)
    new = (
        small("wordpiece")
        if "Bert" in architecture
        else run_spec(NOTES, vocab_size=500, phrases=0.1).tokenizer
    )
    means, fitted, report = adapted(model, old, new, light_training=True)
    before, after = means.state_dict(), fitted.state_dict()
    assert report.light_training
    assert before.keys() == after.keys()
    assert any(not torch.equal(before[name], after[name]) for name in before if ".1." in name)


def test_the_teacher_expects_no_piece_that_would_have_joined_the_last_token():
    of, the, a, of_the, of_the_a = range(5)
    joins = light_training.find_joins({of: [of], the: [the], of_the: [of, the], of_the_a: [of, the, a]})
    logits = torch.zeros(4, 3)
    # The last row is a place where the text does have the piece, since a later merge took it first.
    light_training.rule_out_joins(logits, joins, *torch.tensor([[of, of_the, the, of], [a, of, a, the]]))
    assert logits.exp().tolist() == [[1, 0, 1], [1, 1, 0], [1, 1, 1], [0, 1, 0]]


@pytest.mark.parametrize("architecture", ["LlamaForCausalLM", "GPT2LMHeadModel"])
def test_merged_adapters_compute_what_the_attached_ones_did(architecture):
    model, _, _ = tiny(architecture)
    adapters = light_training.Adapters(Network(model, OriginalRows.of(model)), seed=0)
    for _, up in adapters.factors.values():
        up.data.normal_(std=0.05)
    ids = torch.tensor([range(100, 120)])
    plain = model(ids).logits
    with adapters.attached():
        attached = model(ids).logits
        with adapters.off():
            assert torch.equal(model(ids).logits, plain)
    adapters.merge()
    assert torch.allclose(model(ids).logits, attached, atol=1e-4)
    assert not torch.allclose(attached, plain, atol=1e-2)


@pytest.mark.parametrize("passages", [NOTES[:2], [" ".join(NOTES)[:1000]]], ids=["two notes", "a long one"])
def test_little_text_and_few_positions_are_enough(passages):
    _, old, new = tiny("BertForMaskedLM")
    config = transformers.BertConfig(vocab_size=400, max_position_embeddings=128, **TINY)
    model = transformers.BertForMaskedLM(config).eval()
    report = adapted(model, old, new, passages, light_training=True)[2]
    assert report.output_rows_fitted
    assert not report.cut_short
