"""This module finds jargon: the words, names aside, that a general tokenizer splits into many pieces."""

from collections import Counter
from collections.abc import Sequence
from itertools import compress

import numpy as np

from wholeword.corpus.characters import LETTER, LOWERCASE, MARK, NUMBER, character_classes
from wholeword.corpus.corpus import Corpus
from wholeword.corpus.shards import SHARD_BYTES, Document, Shard
from wholeword.corpus.summary import CorpusSummary, LanguageSize
from wholeword.evaluation.measured_tokenizer import MeasuredTokenizer
from wholeword.evaluation.terms.segmentations import TermSet
from wholeword.evaluation.text.encoding import encode_ids
from wholeword.evaluation.text.sample_text import Occurrences, Text
from wholeword.evaluation.text.spans import code_points, offsets_of
from wholeword.native.kernels import I64, Mask
from wholeword.privacy.recognizer import GERMAN, find_german_nouns, has_german

SHORTEST_JARGON = 4
JARGON_PIECES = 3
"""A word is jargon if the reference tokenizer splits it into at least this many pieces."""
LONG_WORD = 11
"""Without a reference tokenizer, a word is jargon if it has at least this many letters."""


class ReferenceTokenizer:
    """This counts a word's pieces under a general tokenizer. Without one, it estimates them from length."""

    def __init__(self, tokenizer: MeasuredTokenizer | None) -> None:
        self.tokenizer = tokenizer
        self._known: dict[str, int] = {}

    @property
    def rule(self) -> str:
        if self.tokenizer is None:
            return f"Words of {LONG_WORD} letters or more with no capital, after a space."
        return (
            f"Words of {SHORTEST_JARGON} letters or more with no capital, after a space, that "
            f"{self.tokenizer.name} splits into {JARGON_PIECES} tokens or more."
        )

    def pieces(self, words: Sequence[str]) -> I64:
        if self.tokenizer is None:
            return np.array([sum(map(_guess_pieces, each.split())) for each in words], np.int64)
        self._known |= dict.fromkeys(filter(self.tokenizer.has_word, words), 1)
        new = [word for word in words if word not in self._known]
        lengths = map(len, self.tokenizer.encode_words(new))
        self._known.update(zip(new, lengths, strict=True))
        return np.array([self._known[word] for word in words], np.int64)

    def unspaced_pieces(self, terms: Sequence[str]) -> list[int]:
        """Count pieces without the space that some tokenizers put first, since running text has none."""
        if self.tokenizer is None:
            return [2] * len(terms)
        encoded = encode_ids(self.tokenizer.loaded, terms)
        return [sum(map(bool, map(self.tokenizer.stripped, ids))) for ids in encoded]


def find_jargon(text: Text, reference: ReferenceTokenizer) -> TermSet:
    words = text.words
    starts, ends, item = words.found
    long_enough = np.array([len(each) >= SHORTEST_JARGON for each in words.spellings], bool)
    eligible = is_lowercase(words.spellings)[item]
    if (is_noun := is_german_noun(text)).any():
        eligible |= is_noun[item] & (np.array(text.languages) == GERMAN)[text.document_at(starts)]
    eligible &= long_enough[item] & (text.points[starts - 1] == ord(" "))
    # A word can end at a letter of a script without spaces, and is then only the start of something longer.
    eligible &= text.classes[ends] & (LETTER | MARK | NUMBER) == 0
    eligible &= ~text.is_masked[starts]
    checked = np.flatnonzero(np.bincount(item[eligible], minlength=len(words.spellings)))
    jargon = checked[
        reference.pieces([words.spellings[index] for index in checked.tolist()]) >= JARGON_PIECES
    ]
    term_of_word = np.full(len(words.spellings), -1)
    term_of_word[jargon] = np.arange(len(jargon))
    found = Occurrences(starts, ends, term_of_word[item])
    terms = [words.spellings[index] for index in jargon.tolist()]
    return TermSet(terms, text, found.where(eligible & (found.item >= 0)))


def jargon_rule(text: Text, reference: ReferenceTokenizer) -> str:
    """Say in words what `find_jargon` finds in this text."""
    german = " German nouns count too, in spite of their capital."
    return reference.rule + german * has_german(bytes_by_language(text))


def is_german_noun(text: Text) -> Mask:
    """Mark the words that the text's German documents use as nouns, and not as names."""
    spellings, sizes = text.words.spellings, bytes_by_language(text)
    if not has_german(sizes):
        return np.zeros(len(spellings), bool)
    shard_of = text.starts // SHARD_BYTES

    def load_shard(index: int) -> Shard:
        return Shard.of(compress(map(Document, text.documents, text.languages), shard_of == index))

    languages = {GERMAN: LanguageSize(documents=text.languages.count(GERMAN), bytes=sizes[GERMAN])}
    summary = CorpusSummary(
        documents=len(shard_of), bytes=sizes.total(), shards=shard_of[-1] + 1, digest="", languages=languages
    )
    nouns = find_german_nouns([(Corpus("", summary, load_shard), 0)])
    return np.array([word.istitle() and word.casefold() in nouns for word in spellings], bool)


def bytes_by_language(text: Text) -> Counter[str]:
    sizes = Counter[str]()
    for language, size in zip(text.languages, text.byte_lengths.tolist(), strict=True):
        sizes[language] += size
    return sizes


def is_lowercase(words: Sequence[str]) -> Mask:
    """Mark words in lower case, or in a script without capitals. Capitalised words are too often names."""
    if not words:
        return np.zeros(0, bool)
    classes = character_classes()[code_points("".join(words))]
    starts = offsets_of(list(map(len, words)))[:-1]
    lower_case = np.bitwise_and.reduceat(classes, starts) & LOWERCASE != 0
    has_digit = np.bitwise_or.reduceat(classes, starts) & NUMBER != 0
    caseless = np.array([not each.isascii() and each.lower() == each.upper() for each in words], bool)
    lowercase: Mask = lower_case | (caseless & ~has_digit)
    return lowercase


def _guess_pieces(word: str) -> int:
    return 1 if len(word) < LONG_WORD - 2 else max(2, JARGON_PIECES + (len(word) - LONG_WORD) // 4)
