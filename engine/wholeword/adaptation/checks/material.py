"""This module chooses the passages, terms and sentences that both models are tested on.

The choice does not depend on the fit's seed, so the figures of two runs can be compared.
"""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from random import Random

from wholeword.adaptation.checks.figures import Change
from wholeword.adaptation.texts import Passages
from wholeword.formats.loaded import LoadedTokenizer, encode_texts

MEASURED_BYTES = 20_000
GENERAL_BYTES = 10_000
MOST_TERMS = 100
MOST_SENTENCES = 500

_ENOUGH_WORDS = 20
_SEARCHED_TRAINING_PASSAGES = 4000
_PASSAGES_AT_ONCE = 200
_WORD = re.compile(r"[^\s!-/:-@\[-`{-~\u2010-\u2027«»¿¡।،]+")
_SENTENCE_END = re.compile(r"(?<=[.!?।])\s+|(?<=[。！？])|\n")
_UNSPACED_SCRIPTS = ("CJK", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN")


@dataclass(frozen=True)
class Material:
    passages: list[str]
    general: list[str]
    tokens: Change | None
    terms: list[str]
    """Each starts with a space, unless its script has none. Those of the measured text come first."""
    terms_in_text: int
    sentences: list[str]


def choose_material(
    texts: Passages, new: LoadedTokenizer, old: LoadedTokenizer, mapped: Mapping[int, list[int]]
) -> Material:
    (before, _), (after, used) = (_count_tokens(each, texts.measured) for each in (old, new))
    candidates = _whole_entries(new, old, mapped)
    # An entry may be only the start of a word, so those that a text has as words are preferred.
    measured, trained = _words(texts.measured), _words(texts.training[:_SEARCHED_TRAINING_PASSAGES])
    in_text = [term for term, token in candidates.items() if token in used and _is_among(term, measured)]
    terms = dict.fromkeys([*in_text, *(term for term in candidates if _is_among(term, trained))])
    if len(terms) < _ENOUGH_WORDS:
        terms |= dict.fromkeys(sorted(candidates, key=len, reverse=True))
    return Material(
        passages=spread(texts.measured, MEASURED_BYTES),
        general=spread(texts.general, GENERAL_BYTES),
        tokens=Change(before=before, after=after) if texts.measured else None,
        terms=list(terms)[:MOST_TERMS],
        terms_in_text=min(len(in_text), MOST_TERMS),
        sentences=_changed_sentences(texts.measured, new, mapped),
    )


def spread(passages: list[str], size: int) -> list[str]:
    """Take about `size` bytes of passages at even steps, so that no single document decides a figure."""
    return passages[:: max(1, round(sum(len(passage.encode()) for passage in passages) / size))]


def term_ids(tokenizer: LoadedTokenizer, terms: Sequence[str]) -> list[list[int]]:
    """Return the ids that each term has inside a text."""
    opening, *encoded = encode_texts(tokenizer.tokenizer, ["a", *(f"a{term}" for term in terms)])
    return [ids[len(opening) :] for ids in encoded]


def _count_tokens(tokenizer: LoadedTokenizer, passages: list[str]) -> tuple[int, set[int]]:
    count, used = 0, set[int]()
    for start in range(0, len(passages), _PASSAGES_AT_ONCE):
        for ids in encode_texts(tokenizer.tokenizer, passages[start : start + _PASSAGES_AT_ONCE]):
            count += len(ids)
            used.update(ids)
    return count, used


def _whole_entries(
    new: LoadedTokenizer, old: LoadedTokenizer, mapped: Mapping[int, list[int]]
) -> dict[str, int]:
    """Return, in random order, the words that only `new` has as one token, with their ids."""
    tokens = [token for token, pieces in mapped.items() if len(pieces) > 1]
    Random(0).shuffle(tokens)
    words = (text.strip() for text in new.tokenizer.decode_batch([[token] for token in tokens]))
    terms = [word if _is_unspaced(word) else f" {word}" for word in words if _is_wordlike(word)]
    encoded = zip(terms, term_ids(new, terms), term_ids(old, terms), strict=True)
    return {term: ids[0] for term, ids, pieces in encoded if len(ids) == 1 < len(pieces)}


def _is_wordlike(text: str) -> bool:
    is_long = len(text) >= 4 or (len(text) >= 2 and _is_unspaced(text))
    return is_long and text[0].isalpha() and unicodedata.category(text[-1])[0] in "LMN"


def _is_unspaced(word: str) -> bool:
    return unicodedata.name(word[0], "").startswith(_UNSPACED_SCRIPTS)


def _words(passages: Sequence[str]) -> set[str]:
    return {word for passage in passages for word in _WORD.findall(passage.casefold())}


def _is_among(term: str, words: set[str]) -> bool:
    return _is_unspaced(term) or words.issuperset(_WORD.findall(term.casefold()))


def _changed_sentences(
    passages: list[str], new: LoadedTokenizer, mapped: Mapping[int, list[int]]
) -> list[str]:
    """Return sentences that hold a new token. The others would only make the figures look better.

    A trimmed tokenizer has no new token, so there every sentence counts.
    """
    parts = (part.strip()[:200] for passage in passages for part in _SENTENCE_END.split(passage))
    sentences = list(dict.fromkeys(part for part in parts if len(part.encode()) >= 30))
    Random(0).shuffle(sentences)
    if all(len(pieces) == 1 for pieces in mapped.values()):
        return sentences[:MOST_SENTENCES]
    changed = []
    for sentence in sentences:
        [ids] = encode_texts(new.tokenizer, [sentence])
        if any(len(mapped[token]) != 1 for token in ids if token in mapped):
            changed.append(sentence)
            if len(changed) == MOST_SENTENCES:
                break
    return changed
