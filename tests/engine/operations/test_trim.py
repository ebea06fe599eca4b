import json
import re
from dataclasses import replace
from functools import cache

import pytest

from support.bases import ids_of, run_spec, small
from support.consumers.makers import MAKERS
from support.corpora import clinical_notes
from support.derived import NOTES, assert_same_pipeline, base, derive, tokens_of
from wholeword.errors import SpecError
from wholeword.formats.exports.verification import AWKWARD_TEXTS
from wholeword.formats.model_config import embedding_width

LARGE = [*MAKERS, "bert", "t5"]
SMALL = ["bpe", "wordpiece", "unigram", "llama-style", "char-bpe", "clip-style"]
TERMS = ["international photographer"]


def size_for(name):
    return (3000 if name in LARGE else 0) + len(base(name).layout.added)


@cache
def trimmed(name):
    """A large base has room to spare, and a small one must drop entries that the corpus uses."""
    if name in LARGE:
        return derive("trim", base(name), terms=TERMS, vocab_size=size_for(name))
    return derive("trim", base(name), vocab_size=base(name).tokenizer.get_vocab_size() - 150)


@pytest.mark.parametrize("name", LARGE + SMALL)
def test_the_result_has_the_size_asked_for_and_the_old_entries_in_their_order(name):
    result, old = trimmed(name), base(name)
    assert_same_pipeline(result, old)
    assert result.tokenizer.tokenizer.get_vocab_size() == result.spec.vocab_size
    old_ids = [old.layout.all_ids[entry] for entry in result.vocabulary.entries]
    assert old_ids == sorted(old_ids)
    moved = json.loads(result.files["new_tokens.json"])["old_ids"]
    assert [moved.get(str(at), [at]) for at in range(len(old_ids))] == [[index] for index in old_ids]


@pytest.mark.parametrize("name", LARGE)
def test_the_corpus_and_the_glossary_keep_their_tokens_if_there_is_room(name):
    texts = [*NOTES, f"the {TERMS[0]}"]
    assert tokens_of(trimmed(name).tokenizer, *texts) == tokens_of(base(name), *texts)


@pytest.mark.parametrize("name", SMALL)
def test_a_word_whose_tokens_are_kept_keeps_them_and_none_becomes_unknown(name):
    new, old = trimmed(name).tokenizer, base(name)
    words = sorted({word for text in NOTES for word in text.split()})
    pairs = list(zip(tokens_of(old, *words), tokens_of(new, *words), strict=True))
    assert any(before != after for before, after in pairs)
    assert all(before == after for before, after in pairs if new.layout.all_ids.keys() >= set(before))
    before, after = (sum(ids.count(it.layout.unknown_id) for ids in ids_of(it, NOTES)) for it in (old, new))
    assert after == before


@pytest.mark.parametrize("name", [*MAKERS, "bpe", "llama-style", "t5", "unigram"])
def test_every_entry_is_reachable_and_bytes_still_spell_any_text(name):
    new, old = trimmed(name).tokenizer, base(name)
    model = new.tokenizer.model
    if new.layout.ignore_merges:
        # Merges alone must lead to an entry, or it would be lost inside longer words.
        model = type(model)(new.layout.vocab, new.layout.merges)
    entries = [
        it for it, index in new.layout.vocab.items() if index not in new.layout.added and "<0x" not in it
    ]
    lost = [entry for entry in entries if [token.value for token in model.tokenize(entry)] != [entry]]
    assert lost == []
    for text in AWKWARD_TEXTS if new.layout.kind == "BPE" else ():
        [before], [after] = (ids_of(each, [text]) for each in (old, new))
        assert new.tokenizer.decode(after) == old.tokenizer.decode(before)


def test_spare_room_goes_to_common_entries_that_text_can_use():
    entries = trimmed("bert").vocabulary.entries
    assert "because" in entries and not any("[unused" in entry or entry == "я" for entry in entries)


def test_without_a_size_it_keeps_just_what_the_corpus_uses():
    texts = ["the patient was given naloxone"]
    result = derive("trim", small("wordpiece"), texts)
    longer = {it for it in result.vocabulary.entries[4:] if len(it.removeprefix("##")) > 1}
    assert longer == {it for it in tokens_of(small("wordpiece"), *texts)[0] if len(it.removeprefix("##")) > 1}
    assert derive("trim", small("wordpiece"), texts, **result.spec.model_dump()).files == result.files


def test_characters_of_documents_that_were_not_counted_stay():
    texts = [*clinical_notes(20), "Жук"]
    result = derive("trim", base("bert"), texts, min_documents=2, holdout=0.5)
    assert tokens_of(result.tokenizer, "жук") == [["ж", "##у", "##к"]]


def test_a_phrase_of_the_base_stays_if_the_corpus_uses_it():
    phrases = run_spec(NOTES, ["heart failure", "renal sirolimus"], vocab_size=600).tokenizer
    result = derive("trim", phrases, ["She has heart failure now."])
    assert "ĠheartĠfailure" in tokens_of(result.tokenizer, "She has heart failure now.")[0]
    assert not any("sirolimus" in entry for entry in result.vocabulary.entries)


def test_the_report_gives_the_saving_and_the_cost_of_other_text():
    old = replace(base("bert"), config=base("bert").config | {"hidden_size": 128})
    result = derive("trim", old, vocab_size=2000, holdout=0.2, report=True, others=["Жук и пчела. " * 9])
    report, saved = result.report, (30_522 - 2000) * 128
    assert (report.trim.parameters_saved, result.spec.hidden_size, report.extension) == (saved, 128, None)
    assert f"saves {saved:,} embedding parameters" in report.verdict
    costs = {each.name: each for each in report.trim.other_text}
    assert costs["Everyday English"].tokens_after > costs["Everyday English"].tokens_before
    assert costs["Russian"].unknown_before == 0 < costs["Russian"].unknown_after
    warnings = " ".join(result.warnings)
    assert re.search(r"samples of [\w, ]*Russian", warnings)
    assert re.search(r"On other it gives \d+ unknown tokens, against 0", warnings)
    assert "moved" not in warnings and report.audit.flagged == 0
    assert report.sizes.points[0].vocab_size < 2000 and report.sizes.points[0].extra_tokens > 0


def test_a_width_that_the_user_gives_wins_over_the_models():
    old = replace(small("bpe"), config={"hidden_size": 128})
    assert derive("trim", old, hidden_size=64).spec.hidden_size == 64


@pytest.mark.parametrize(
    ("config", "width"),
    [
        ({"n_embd": 768}, 768),
        ({"hidden_size": 4096, "embedding_size": 128}, 128),
        ({"hidden_size": 1152, "text_config": {"hidden_size": 2560}}, 2560),
        ({"hidden_size": "wide"}, None),
    ],
)
def test_the_width_is_that_of_the_embedding_table(config, width):
    assert embedding_width(config) == width


def test_the_smallest_size_that_an_error_names_works():
    with pytest.raises(SpecError) as refused:
        derive("trim", small("wordpiece"), vocab_size=10)
    smallest = int(re.search(r"\d+", refused.value.fix)[0])
    assert len(derive("trim", small("wordpiece"), vocab_size=smallest).vocabulary.entries) == smallest


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"vocab_size": 600}, "has 600 entries, so a `vocab_size` of 600 trims nothing"),
        ({"focus": 1}, "`focus` cannot be set with `trim`"),
        ({"special_tokens": ["<PHI>"]}, "`special_tokens` cannot be set with `trim`"),
        ({"extend": "base"}, "`extend` and `trim` cannot be set together"),
    ],
)
def test_a_field_that_cannot_work_is_refused(fields, message):
    with pytest.raises(SpecError, match=message):
        derive("trim", small("bpe"), **fields)
