import pytest

from support.bases import base, edited, ids_of, small
from wholeword.errors import TokenizerError
from wholeword.formats.encoding.explain import explain
from wholeword.formats.encoding.pieces import decode, encode
from wholeword.formats.encoding.sampling import Sampling, sample
from wholeword.formats.imports import load
from wholeword.formats.imports.load import import_tokenizer
from wholeword.formats.json_parts import split_by
from wholeword.formats.term_pattern import term_patterns
from wholeword.formats.untrusted import safe_calls
from wholeword.formats.untrusted.known_patterns import GPT2
from wholeword.formats.untrusted.safe_patterns import is_safe_pattern


def splitting_by(pattern):
    return edited(small("bpe"), lambda document: document.update(pre_tokenizer=split_by(pattern))).definition


def test_a_pattern_that_is_slow_everywhere_runs_into_the_time_limit(monkeypatch):
    monkeypatch.setattr(load, "IMPORT_SECONDS", 2)
    with pytest.raises(TokenizerError, match="did not answer in 2 seconds"):
        import_tokenizer("mine", {"upload": splitting_by(r"(?:.|.){1,19}(?=\d)\D")})


def test_a_pattern_that_is_slow_only_on_some_text_cannot_hang_encode(monkeypatch):
    imported = import_tokenizer("mine", {"upload": splitting_by(r"(?=trigger)(?:.|.){1,19}(?=\d)\D|\w+")})
    assert encode(imported, "the").ids == ids_of(small("bpe"), ["the"])[0]
    monkeypatch.setattr(safe_calls, "CALL_SECONDS", 1.5)
    with pytest.raises(TokenizerError, match="did not answer"):
        encode(imported, "trigger " * 20_000)


@pytest.mark.parametrize(
    "trie", ["(?:a|a)(?:a|a)", "(?:a(?:b)?|a)", "(?:a)+", "a(?:b)?c", "((", r"\x{FFFFFF}"]
)
def test_only_a_true_trie_passes_for_a_glossarys_pattern(trie):
    for pattern in term_patterns(["q"])[0], rf"\Aq\z|{GPT2}", "q":
        assert is_safe_pattern(pattern)
        assert not is_safe_pattern(pattern.replace("q", trie))


@pytest.mark.parametrize("name", ["gpt2", "bert", "t5", "llama-style"])
def test_ordinary_tokenizers_need_no_child_process_to_encode(name):
    assert safe_calls.is_safe(base(name).layout)


def test_a_child_process_gives_the_answers_of_this_one(monkeypatch):
    tokenizer, text = small("bpe"), " naloxone 5 µg"

    def answers():
        sampled = sample(tokenizer, text, Sampling(seed=1, dropout=0.5))
        return encode(tokenizer, text), decode(tokenizer, sampled.ids), sampled, explain(tokenizer, text)

    here = answers()
    monkeypatch.setattr(safe_calls, "is_safe", lambda _: False)
    assert answers() == here
