import json
import shlex
from pathlib import Path

import pytest

import wholeword
from support.bases import base, save
from support.commands import wholeword as run
from support.corpora import JARGON, clinical_notes
from support.service import json_lines
from wholeword.advice import advise
from wholeword.errors import FetchError, SpecError

NOTES = clinical_notes(60, seed=1)
MODELS = ["bpe", "wordpiece", "llama-style", "unigram"]
SECRET = "Zorblaxian"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("advice")
    for name in [*MODELS, "char-bpe"]:
        save({"tokenizer.json": base(name).definition}, folder / name)
    (folder / "bpe/config.json").write_text('{"hidden_size": 10}')
    (folder / "bpe/tokenizer_config.json").write_text('{"model_max_length": 100}')
    (folder / "notes.jsonl").write_bytes(json_lines(NOTES))
    (folder / "general.txt").write_text("Which quick brown fox jumps over the lazy dog? " * 20)
    (folder / "terms.txt").write_text("\n".join([*JARGON.split(), "heart failure"]))
    return folder


@pytest.fixture(autouse=True)
def in_folder(folder, monkeypatch):
    monkeypatch.chdir(folder)


@pytest.fixture(scope="module")
def advice(folder):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        money = {"tokens_per_month": 3e9, "price": 2}
        files = {"glossary": "terms.txt", "general": "general.txt", "focus_reference": "char-bpe"}
        return wholeword.advise("notes.jsonl", MODELS, new_tokens=[120, 40], **money, **files)


def options_of(advice, model):
    return [each for each in advice.options if each.model == model]


def test_each_model_has_the_options_that_it_can_have(advice):
    def kinds(model):
        return [
            (it.action, it.phrases, it.spec and it.spec.get("new_tokens")) for it in options_of(advice, model)
        ]

    words = [("keep", False, None), ("extend", False, 40), ("extend", False, 120)]
    rest = [("trim", False, None), ("like", False, None)]
    assert kinds("bpe") == [*words, ("extend", True, 120), *rest]
    assert "No phrase is among the 40 best entries to add to bpe." in advice.notes
    assert kinds("wordpiece") == [*words, *rest]
    assert "Phrases cannot be added to wordpiece." in advice.notes


@pytest.mark.parametrize("model", MODELS)
def test_building_an_option_gives_the_promised_figures(advice, model):
    # The first extension shares no step with an earlier one, so it is the least likely to differ.
    kept, _, *changes = options_of(advice, model)
    for option in changes:
        report = wholeword.train("notes.jsonl", **option.spec).report
        assert (report.jargon_rule, report.corpus.documents) == (advice.jargon_rule, advice.documents)
        assert report.corpus.measured_on == "held_out"
        for promised, summary, built in zip(
            [option, kept], report.tokenizers, report.corpus.measurements, strict=True
        ):
            assert (promised.vocab_size, promised.tokens) == (summary.vocab_size, built.tokens)
            assert (promised.jargon_whole, promised.glossary_whole) == (
                built.jargon.whole,
                built.glossary.whole,
            )
            assert promised.unknown_tokens == built.unknown_tokens
        assert option.saving == pytest.approx(report.corpus.savings[0].share)
        assert option.general_cost == pytest.approx(-report.other_corpora[0].savings[0].share)


def test_parameters_context_and_money_follow_from_the_model_and_the_price(advice):
    kept, small, *_, trimmed, _ = options_of(advice, "bpe")
    assert (kept.parameters_added, small.parameters_added) == (0, 400)
    assert trimmed.parameters_added == 10 * (trimmed.vocab_size - 600) < 0
    assert small.monthly_saving == pytest.approx(6000 * (1 - small.tokens / kept.tokens))
    assert kept.context_length == 100 and 0 < kept.documents_fitting < 1
    assert (kept.further_training, trimmed.further_training) == ("none", "none")
    unknown = options_of(advice, "wordpiece")[1]
    assert (unknown.parameters_added, unknown.documents_fitting) == (None, None)


def test_documents_fit_with_the_tokens_that_the_template_adds():
    texts = ["a b c", "c b a"]
    length = len(base("llama-style").tokenizer.encode(texts[0]))
    assert length == len(base("llama-style").tokenizer.encode(texts[1], add_special_tokens=False)) + 1
    fields = {"new_tokens": [1], "focus_reference": "none"}
    fits = [
        wholeword.advise(wholeword.Texts(texts), "llama-style", context_length=limit, **fields).options[0]
        for limit in (length - 1, length)
    ]
    assert [each.documents_fitting for each in fits] == [0, 1]


@pytest.mark.parametrize(
    ("control", "reference"),
    [
        ({"exclude": "secret.txt"}, "none"),
        ({"drop_identifiers": True}, "char-bpe"),
        ({"group_field": "patient", "min_documents": 2}, "none"),
    ],
)
def test_privacy_fields_are_obeyed_by_each_option_and_by_its_command(control, reference, tmp_path):
    notes = [(0, f"{it} Seen by Dr. {SECRET} today." * 3) for it in NOTES[:15]] + list(
        enumerate(NOTES[15:50], 1)
    )
    Path("ward.jsonl").write_text(
        "".join(json.dumps({"patient": who, "text": it}) + "\n" for who, it in notes)
    )
    Path("secret.txt").write_text(SECRET)
    fields = {"new_tokens": [150], "focus_reference": reference, "holdout": 0.1}
    advice = wholeword.advise("ward.jsonl", ["unigram", "wordpiece"], **fields, **control)
    option = options_of(advice, "wordpiece")[1]
    assert control.items() <= option.spec.items()
    built = run(*shlex.split(option.command)[1:-1], tmp_path / "out", "--json").json["report"]
    assert built["corpus"]["measurements"][0]["tokens"] == option.tokens
    assert SECRET not in (tmp_path / "out/tokenizer.json").read_text()
    without = wholeword.train("ward.jsonl", extend="wordpiece", report=False, **fields | {"new_tokens": 150})
    assert SECRET.encode() in without.tokenizer.definition


def test_text_in_memory_gives_the_advice_of_the_same_file_but_no_command():
    fields = {"new_tokens": [40], "focus_reference": "none"}
    of_file = wholeword.advise("notes.jsonl", "wordpiece", **fields)
    in_memory = wholeword.advise(iter(NOTES), "wordpiece", general=wholeword.Texts(["A fox."]), **fields)
    assert [each.tokens for each in in_memory.options] == [each.tokens for each in of_file.options]
    assert in_memory.options[1].command is None and in_memory.options[1].general_cost is not None


def test_sizes_that_the_text_cannot_fill_are_left_out():
    advice = wholeword.advise(
        wholeword.Texts(NOTES[:6]), "wordpiece", focus_reference="none", glossary=["zzyzx"]
    )
    (extension,) = (each for each in advice.options if each.action == "extend")
    assert extension.entries_added < 1000
    assert any(f"only {extension.entries_added} entries" in note for note in advice.notes)
    assert any("figures are rough" in warning for warning in advice.warnings)
    assert any("terms are not measured" in warning for warning in advice.warnings)


def test_text_that_would_mislead_gets_a_warning():
    fields = {"new_tokens": [10], "focus_reference": "none"}
    wholeword.train("notes.jsonl", "own", algorithm="wordpiece", vocab_size=400, focus=0, report=False)
    assert "own was trained on notes.jsonl" in wholeword.advise("notes.jsonl", "own", **fields).warnings[0]
    listed = wholeword.advise(wholeword.Texts(JARGON.split()), "wordpiece", **fields)
    assert any("looks like a list of terms" in warning for warning in listed.warnings)


def test_the_rule_for_jargon_names_german_nouns_as_the_report_does():
    fields = {"new_tokens": [10], "focus_reference": "none", "language": "de"}
    assert "German nouns" in wholeword.advise("notes.jsonl", "wordpiece", **fields).jargon_rule


def test_a_name_needs_a_service():
    refused = run("advise", "notes.jsonl", "--model", "bpe", "--name", "March")
    assert refused.status == 2 and "--url" in refused.stderr


def test_the_shortlist_leaves_out_what_cannot_be_fetched(monkeypatch):
    fields = {"new_tokens": [40], "focus_reference": "none", "offline": True}
    monkeypatch.setattr(advise, "SHORTLIST", ["example/missing", "wordpiece"])
    advice = wholeword.advise("notes.jsonl", **fields)
    assert {each.model for each in advice.options} == {"wordpiece"}
    assert advice.warnings[0].startswith("example/missing is left out.")
    with pytest.raises(FetchError, match="example/missing"):
        wholeword.advise("notes.jsonl", ["example/missing", "wordpiece"], **fields)
    monkeypatch.setattr(advise, "SHORTLIST", ["example/missing"])
    with pytest.raises(FetchError, match="No model was named"):
        wholeword.advise("notes.jsonl", **fields)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"price": 1}, "needs both"),
        ({"tokens_per_month": 1}, "needs both"),
        ({"vocab_size": 500}, "`vocab_size`: Extra inputs"),
        ({"holdout": 0}, "`holdout`"),
        ({"holdout": 0.001}, "too few documents"),
    ],
)
def test_fields_that_cannot_be_obeyed_are_refused(fields, message):
    with pytest.raises(SpecError, match=message):
        wholeword.advise("notes.jsonl", "bpe", focus_reference="none", **fields)


@pytest.mark.parametrize(
    ("megabytes", "documents", "share"),
    [(150, 20_000, 0.01), (20, 2000, 0.05), (3, 2000, 0.1), (30, 200, 0.15), (0.1, 500, 0.2), (1, 4, 0.5)],
)
def test_a_small_corpus_gives_a_larger_share_to_measure_on(megabytes, documents, share):
    assert advise._default_holdout(megabytes * 1_000_000, documents) == share


def test_one_document_is_refused_since_nothing_could_be_held_out():
    with pytest.raises(SpecError, match=r"too few documents \(1\)"):
        wholeword.advise(wholeword.Texts(NOTES[:1]), "bpe", focus_reference="none")
