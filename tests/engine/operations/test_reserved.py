"""An extension keeps the ids of the text by which llama.cpp's converter recognises the base."""

import pytest

from support.bases import base, ids_of, run_spec
from support.corpora import clinical_notes
from wholeword.formats.exports.converter_probe import PROBE
from wholeword.operations.extension import extend
from wholeword.operations.extension.reserved import RESERVED

NOTES = clinical_notes(30)
WITH_PROBE = [*NOTES, *[PROBE] * 30]


def probe_ids(tokenizer):
    return ids_of(tokenizer, [PROBE])[0]


@pytest.mark.parametrize("name", ["gpt2", "smollm2", "bert"])
def test_the_probe_keeps_its_ids_and_every_entry_is_added(name):
    tokenizer = run_spec(WITH_PROBE, (), base(name), new_tokens=50).tokenizer
    assert probe_ids(tokenizer) == probe_ids(base(name))
    assert tokenizer.tokenizer.get_vocab_size() == base(name).tokenizer.get_vocab_size() + 50


def test_a_base_that_the_converter_does_not_know_learns_from_the_probe():
    tokenizer = run_spec(WITH_PROBE, (), base("bpe"), new_tokens=50).tokenizer
    assert len(probe_ids(tokenizer)) < len(probe_ids(base("bpe")))


def test_an_extension_that_leaves_the_probe_alone_keeps_its_bytes(monkeypatch):
    guarded = run_spec(NOTES, ["naloxone"], base("gpt2"), new_tokens=50)
    monkeypatch.setattr(extend, "is_recognized", lambda _: False)
    assert run_spec(NOTES, ["naloxone"], base("gpt2"), new_tokens=50).tokenizer.definition == (
        guarded.tokenizer.definition
    )


@pytest.mark.parametrize("name", ["gpt2", "bert"])
def test_a_term_that_would_change_the_probe_gets_its_reason(name):
    terms = ["concatenated", "naloxone"]
    notes = [*NOTES, *["We concatenated the naloxone notes."] * 5]
    result = run_spec(notes, terms, base(name), new_tokens=50)
    assert probe_ids(result.tokenizer) == probe_ids(base(name))
    assert result.vocabulary.term_reasons == {"concatenated": RESERVED}
    assert len(ids_of(result.tokenizer, [" naloxone"])[0]) == 1


def test_characters_that_stay_unknown_get_a_warning():
    result = run_spec([*NOTES, *["想 肌 梗"] * 9], (), base("bert"), new_tokens=50)
    assert any("start with 想 stay unknown" in warning for warning in result.warnings)
    assert result.tokenizer.tokenizer.token_to_id("肌") is not None
