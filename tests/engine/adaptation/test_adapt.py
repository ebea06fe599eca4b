import json
import math

import pytest

import wholeword
from support import commands
from support.bases import ids_of, run_spec, save, small
from support.corpora import clinical_notes
from support.tiny_models import TINY, save_tiny, torch, transformers
from wholeword.errors import ReadError, SpecError, TokenizerError

NOTES = clinical_notes(40, seed=3)


def write_notes(path, notes):
    path.write_text("".join(json.dumps({"text": note}) + "\n" for note in notes))
    return path


@pytest.fixture(scope="module")
def given(tmp_path_factory):
    """This folder has a tiny causal `model`, its `extended` tokenizer, and `notes.jsonl`."""
    folder = tmp_path_factory.mktemp("given")
    config = transformers.GPT2Config(
        vocab_size=600, n_embd=16, n_layer=1, n_head=2, bos_token_id=0, eos_token_id=0
    )
    save_tiny(folder / "model", transformers.GPT2LMHeadModel, config, small("bpe"))
    save(run_spec(NOTES, extend=small("bpe"), new_tokens=60).files, folder / "extended")
    write_notes(folder / "notes.jsonl", NOTES)
    return folder


def test_bits_per_byte_agree_with_the_models_own_loss(given, tmp_path):
    model, text = transformers.AutoModelForCausalLM.from_pretrained(given / "model"), "The patient took 5 µg."
    ids = torch.tensor([[0, *ids_of(small("bpe"), [text])[0]]])
    bits = model(ids, labels=ids).loss.item() * (ids.shape[1] - 1) / math.log(2)
    corpus = write_notes(tmp_path / "one.jsonl", [text])
    result = wholeword.adapt(given / "model", small("bpe"), tmp_path / "new", corpus=corpus)
    assert result.bits_per_byte_before == result.bits_per_byte_after == pytest.approx(bits / 23, rel=1e-5)
    assert "nothing to learn" in result.verdict.headline and result.checks.recognised is None
    in_memory = wholeword.adapt(given / "model", small("bpe"), tmp_path / "again", corpus=iter([text]))
    assert in_memory.bits_per_byte_after == result.bits_per_byte_after


def test_nothing_is_overwritten_and_a_missing_model_is_named(tmp_path):
    (tmp_path / "weights").write_text("precious")
    with pytest.raises(SpecError, match="not an empty folder"):
        wholeword.adapt(tmp_path, small("bpe"), tmp_path)
    with pytest.raises(TokenizerError, match="cannot load the model"):
        wholeword.adapt(tmp_path, small("bpe"), tmp_path / "new")


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"minutes": 1}, SpecError, "`minutes` would have no effect"),
        ({"seed": 1, "light_training": True}, SpecError, "`seed` and `light_training` would have no effect"),
        ({"device": "cpu"}, SpecError, "`device` would have no effect"),
        ({"train_on": __file__, "minutes": 0}, SpecError, "above 0"),
        ({"train_on": __file__, "minutes": math.nan}, SpecError, "above 0"),
        ({"train_on": __file__, "seed": -1}, SpecError, "whole number"),
        ({"train_on": __file__, "device": "abacus"}, SpecError, "does not exist on this machine"),
        ({"train_on": __file__, "colour": "red"}, SpecError, "colour"),
        ({"train_on": "missing.jsonl"}, ReadError, "does not exist"),
        ({"general": "missing.jsonl"}, ReadError, "does not exist"),
    ],
)
def test_bad_options_and_files_are_refused_before_the_model_loads(tmp_path, options, error, message):
    with pytest.raises(error, match=message):
        wholeword.adapt(tmp_path / "no-model", small("bpe"), tmp_path / "new", **options)
    assert list(tmp_path.iterdir()) == []


def test_the_command_fits_measures_and_reports_without_quoting_the_text(given, tmp_path):
    general, out = write_notes(tmp_path / "general.jsonl", ["It rained all day."]), tmp_path / "new"
    texts = "--train-on", given / "notes.jsonl", "--general", general
    run = commands.wholeword(
        "adapt", given / "model", given / "extended", *texts, "--minutes", 0.03, "-o", out
    )
    for expected in (
        "held out from --train-on",
        "Terms recognised",
        "on general text",
        "Before:",
        "Verdict:",
    ):
        assert expected in " ".join(run.output.split())
    assert "Fitting: " in run.stderr and "will not understand" not in run.stderr + run.output
    result = wholeword.Adaptation.model_validate_json((out / "adaptation.json").read_bytes())
    assert result.fitting.rows_fitted == 60 and result.checks.tokens.after < result.checks.tokens.before
    saved = transformers.AutoModelForCausalLM.from_pretrained(out)
    assert saved.num_parameters() == result.parameters_after
    page = (out / "adaptation.html").read_text("utf-8")
    assert result.verdict.headline in page and result.checks.worst_terms[0].term in page
    written = run.output + run.stderr + page + result.model_dump_json()
    assert [note for note in NOTES if note[:30] in written] == []


def test_without_text_the_command_warns_and_claims_no_figure(given, tmp_path):
    arguments = "adapt", given / "model", given / "extended", "-o", tmp_path / "new"
    assert (
        "so --minutes would have no effect. Give --train-on"
        in commands.wholeword(*arguments, "--minutes", 1).error
    )
    run = commands.wholeword(*arguments, "--json", "--text-field", "body")
    assert "Warning: The model will not understand or write its new tokens" in run.stderr
    assert "options for reading files had no effect" in run.stderr
    assert (run.json["checks"], run.json["fitting"], run.json["verdict"]["level"]) == (None, None, "unknown")
    assert run.json == json.loads((tmp_path / "new" / "adaptation.json").read_bytes())


@pytest.mark.parametrize("last", ["measuring the original model", "fitting", "measuring the adapted model"])
def test_a_run_that_is_stopped_leaves_nothing(given, tmp_path, last):
    def progress(stage, done):
        if stage.startswith(last) and done > 0:
            raise KeyboardInterrupt

    options = {"train_on": wholeword.Texts(NOTES), "minutes": 0.005, "progress": progress}
    with pytest.raises(KeyboardInterrupt):
        wholeword.adapt(given / "model", given / "extended", tmp_path / "new", **options)
    assert list(tmp_path.iterdir()) == []


def test_t5_is_measured_on_its_encoder_and_says_what_was_not(given, tmp_path):
    config = transformers.T5Config(vocab_size=600, d_model=16, d_kv=8, d_ff=16, num_layers=1, num_heads=2)
    save_tiny(tmp_path / "t5", transformers.T5ForConditionalGeneration, config, small("bpe"))
    notes = given / "notes.jsonl"
    result = wholeword.adapt(
        tmp_path / "t5", given / "extended", tmp_path / "new", corpus=notes, general=notes
    )
    assert 0 < result.checks.vectors.cosine_sentences < 1 and result.bits_per_byte_after is None
    assert "No figure covers what the decoder writes." in result.verdict.reasons
    assert any("`general` was not used" in warning for warning in result.warnings)


def test_a_model_that_needs_more_than_text_is_adapted_but_not_measured_or_fitted(given, tmp_path):
    vision = TINY | {"image_size": 8, "patch_size": 4}
    config = transformers.ViltConfig(vocab_size=600, **vision)
    save_tiny(tmp_path / "old", transformers.ViltModel, config, small("bpe"))
    arguments, notes = (tmp_path / "old", given / "extended", tmp_path / "new"), given / "notes.jsonl"
    with pytest.raises(SpecError, match="does not run on text alone"):
        wholeword.adapt(*arguments, train_on=notes)
    result = wholeword.adapt(*arguments, corpus=notes)
    assert result.checks is None and any("text alone" in warning for warning in result.warnings)
