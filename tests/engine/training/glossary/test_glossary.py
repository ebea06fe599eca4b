from functools import cache

import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import Regex, pre_tokenizers

from support.corpora import clinical_notes
from support.languages import ALGORITHMS, segment, train
from wholeword.formats.term_pattern import term_patterns
from wholeword.training.glossary.surface_forms import BUDGET_FULL

NOTES = [*clinical_notes(), "Started HEART FAILURE care; sweetheart failure and reinstating noted."]
AWKWARD = [
    "Sjögren",
    "IL-6",
    "res judicata",
    "42 U.S.C. § 1983",
    "<img src=x onerror=alert(1)>",
    "=1+1",
    "C++",
]
TERMS = ["statin", "naloxone", "heart failure", "zzqxwyne", *AWKWARD]
BYTE_LEVEL = [
    {},
    {"focus": 0},
    {"phrases": 0.2},
    {"preset": "medical"},
    {"preset": "legal"},
    {"split_pattern": "gpt2"},
    {"split_pattern": "gpt4"},
]


@cache
def trained(**fields):
    return train(NOTES, terms=TERMS, vocab_size=900, **fields)


@pytest.mark.parametrize("fields", BYTE_LEVEL, ids=str)
def test_each_term_is_one_token_wherever_it_stands(fields):
    result = trained(**fields)
    assert len(result.vocabulary.entries) == 900
    for term in TERMS:
        assert segment(result, f"5 {term}.")[1] == f" {term}"
        assert segment(result, f"{term} 5")[0] == term
        assert term in segment(result, f"Noted.\n{term}\n")
        assert term in segment(result, f"({term})")


@pytest.mark.parametrize("fields", BYTE_LEVEL, ids=str)
@settings(max_examples=40)
@given(parts=st.lists(st.sampled_from([*TERMS, " ", "  ", "\n", "s", "\u0301", "-"]) | st.text(max_size=3)))
def test_terms_never_break_decoding(fields, parts):
    tokenizer, text = trained(**fields).tokenizer.tokenizer, "".join(parts)
    assert tokenizer.decode(tokenizer.encode(text).ids, skip_special_tokens=False) == text


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_single_words_are_whole_in_every_algorithm(algorithm):
    result = trained(algorithm=algorithm)
    for term in ("naloxone", "Sjögren", "zzqxwyne"):
        assert term in [piece.strip() for piece in segment(result, f"given {term} daily")]


def test_wordpiece_keeps_terms_with_spaces_and_punctuation_whole():
    result = trained(algorithm="wordpiece")
    assert [term for term in TERMS if term not in segment(result, f"with ({term}), after")] == []


@pytest.mark.parametrize("fields", BYTE_LEVEL, ids=str)
def test_a_sign_is_whole_among_punctuation(fields):
    assert "§" in segment(train(NOTES, terms=["§"], vocab_size=400, **fields), "see (§) and so")


@pytest.mark.parametrize(
    ("preset", "short", "long"), [("medical", "IL", "IL-6"), ("legal", "U.S.", "U.S.C.")]
)
def test_a_term_is_not_split_out_of_a_longer_one_that_the_preset_keeps_together(preset, short, long):
    result = train([f"The “{short}” and {long} here."], terms=[short, long], preset=preset, vocab_size=300)
    assert segment(result, f"{long} {long} {short}") == [long, f" {long}", f" {short}"]


def test_a_final_sigma_in_lower_case_is_still_whole():
    result = train(["Η ΟΔΟΣ"], terms=["ΟΔΟΣ"], lowercase=True, vocab_size=300, report=True)
    assert result.report.corpus.measurements[0].glossary.whole == 1


def test_the_corpus_spellings_are_whole_too():
    assert " HEART FAILURE" in segment(trained(), "no HEART FAILURE noted")


def test_a_term_seen_only_in_lower_case_is_whole_when_it_opens_a_sentence():
    result = train([*NOTES, "Gave zorblimab today."], terms=["zorblimab", "zzqxwyne"], vocab_size=900)
    assert segment(result, "Stable. Zorblimab")[-1] == " Zorblimab"
    assert segment(result, "Stable. Zzqxwyne")[-1] != " Zzqxwyne"


def test_a_term_does_not_fire_inside_other_words():
    result = trained()
    for text in (" stating", " reinstating", " sweetheart failure", " heart failures", " IL-61"):
        assert not {piece.strip() for piece in segment(result, text)} & {"heart failure", "IL-6"}
    without_terms = train(NOTES, vocab_size=900 - len(trained(focus=0).vocabulary.terms), focus=0)
    for word in (" stating", " reinstating"):
        assert segment(trained(focus=0), word) == segment(without_terms, word)


def test_when_terms_do_not_fit_the_frequent_ones_win_and_the_rest_say_why():
    unseen = [f"unseen{letter}term" for letter in "abcdefghijklmnopqrstuvwxyz"]
    result = train(NOTES, terms=[*unseen, "heart failure"], vocab_size=400, glossary_share=0.025, report=True)
    assert segment(result, " heart failure") == [" heart failure"]
    fragmented = {term for term in unseen if len(segment(result, f" {term}")) > 1}
    assert len(fragmented) >= 16
    assert {row.reason for row in result.evaluation.terms if row.term in fragmented} == {BUDGET_FULL}


def test_missing_entries_are_warned_of_only_if_the_text_needs_them():
    def warnings(text, report=True):
        terms = ["naloxone", "statin", "heparin", "zzqxwyne"]
        result = train([text], terms=terms, vocab_size=260, focus=0, report=report)
        return [each for each in result.warnings if each.startswith("Glossary terms")]

    text = "a naloxone b naloxone c naloxone d statin e statin"
    assert warnings(text) == []
    [warning] = warnings(f"{text} f heparin")
    assert "1, or 16.7% of the glossary's occurrences" in warning and warning.endswith(BUDGET_FULL)
    assert "Train with a report" in warnings(text, report=False)[0]


def test_terms_nested_as_deep_as_their_length_allows():
    terms = [f"b-{'c' * length}" for length in range(1, 499)]
    assert segment(train(NOTES[:5], terms=terms, vocab_size=2000), f"a {terms[-1]}") == ["a", f" {terms[-1]}"]


def test_a_kind_of_term_that_the_algorithm_cannot_express_has_its_reason():
    reasons = trained(algorithm="char-bpe").vocabulary.term_reasons
    assert "ends a word at every space" in reasons["heart failure"]
    assert "naloxone" not in reasons


def test_a_term_that_holds_a_special_token_has_its_reason():
    result = train(NOTES, terms=["a <|pad|> b"], vocab_size=400)
    assert "special token" in result.vocabulary.term_reasons["a <|pad|> b"]


def test_merges_txt_is_withheld_when_it_cannot_carry_the_terms():
    result = trained()
    [check] = [check for check in result.checks if "merges.txt" in check.files]
    assert (check.status, "merges.txt" in result.files) == ("withheld", False)


def test_a_share_of_nothing_only_reports():
    result = train(NOTES, terms=TERMS, vocab_size=600, glossary_share=0)
    assert result.files["tokenizer.json"] == train(NOTES, vocab_size=600).files["tokenizer.json"]


LETTERS = "abcdefghijklmnopq .*(\\-^]"


@given(
    terms=st.lists(st.text(LETTERS, min_size=1, max_size=4), min_size=1, max_size=40),
    picks=st.lists(st.integers(0, 39) | st.sampled_from(LETTERS), max_size=12),
)
def test_the_trie_finds_what_a_flat_alternation_finds(terms, picks):
    text = "".join(terms[pick % len(terms)] if isinstance(pick, int) else pick for pick in picks)
    edge, flat = "(?:(?<![a-z])|(?![a-z]))", "|".join(map(regex.escape, sorted(terms, key=len, reverse=True)))
    only_matches = pre_tokenizers.Split(Regex(term_patterns(terms)[0]), "removed", invert=True)
    assert [word for word, _ in only_matches.pre_tokenize_str(text)] == regex.findall(
        f"{edge}(?:{flat}){edge}", text
    )
