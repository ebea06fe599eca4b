"""This module recognises the people and identifiers of some corpora, in their text and among entries."""

import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import compress
from typing import Literal

import numpy as np
from tokenizers import Tokenizer

from wholeword.corpus.corpus import Corpus
from wholeword.corpus.glossary import Glossary
from wholeword.corpus.holdout import is_held_out
from wholeword.corpus.shards import Shard
from wholeword.corpus.term_matching import TermMatcher
from wholeword.native.kernels import I64, Mask
from wholeword.privacy import lexicon as lx
from wholeword.privacy.lexicon import Lexicon, Tokens
from wholeword.privacy.names import Verdicts, judge_words
from wholeword.privacy.patterns import LETTERS, find_identifiers
from wholeword.privacy.public import public_words
from wholeword.privacy.usage import find_contexts, find_pairs, survey
from wholeword.progress import Progress, part_of, silent

Kind = Literal["person", "identifier"]

GERMAN = "de"
_LEAST_GERMAN, _NOUN_BYTES = 0.005, 128 << 20
"""A smaller share of German is a few stray documents. Nouns are judged on a sample of at most this size."""
_FEWEST_CAPITALS, _FEWEST_WORDS, _SHORT_WORD_BYTES = 0.005, 20, 4
"""A script cannot be judged if it has this many longer words, and a smaller share of them has a capital."""
_SCRIPT_NAMES = {"CJK": "Han", "IDEOGRAPHIC": "Han", "KATAKANA-HIRAGANA": "Katakana"}


class Recognizer:
    def __init__(
        self, lexicon: Lexicon, verdicts: Verdicts, reference: Tokenizer | None, glossary: Glossary | None
    ) -> None:
        self._lexicon, self._verdicts, self._reference = lexicon, verdicts, reference
        self._terms = [term.text for term in glossary.terms] if glossary else []
        self._folded_terms = {term.casefold() for term in self._terms}
        self.glossary_words = {word.casefold() for term in self._terms for word in LETTERS.findall(term)}
        people, logins = self._private(verdicts.is_person), self._private(verdicts.is_identifier)
        self.words: dict[str, Kind] = {
            **dict.fromkeys(logins, "identifier"),
            **dict.fromkeys(people, "person"),
        }
        """These are the names and logins, case-folded, without those that are public or in the glossary."""
        self.doubtful = frozenset(self._private(verdicts.is_doubtful))
        """These are the other proper nouns that are not public. `drop_identifiers` drops them too."""

    @cached_property
    def public_names(self) -> frozenset[str]:
        """These are used as people's names too, but the reference or the glossary has them."""
        names = compress(self._lexicon.keys, self._verdicts.is_person | self._verdicts.is_also_a_word)
        return frozenset(names).difference(self.words, self._names_with_a_capital)

    @cached_property
    def _names_with_a_capital(self) -> set[str]:
        keys = set(compress(self._lexicon.keys, self._verdicts.is_also_a_word)) - self.glossary_words
        return keys - set(map(str.casefold, public_words(self._reference, map(str.capitalize, keys))))

    def judge(self, text: str) -> Kind | None:
        """Say whether an entry's text, in any letter case, holds a person or an identifier."""
        if text.strip().casefold() in self._folded_terms:
            return None
        words = LETTERS.findall(text)
        kinds = {self.words.get(word.casefold()) for word in words}
        capitalized = [word.casefold() for word in words if not word.islower()]
        is_full_name = sum(word in self.public_names for word in capitalized) > 1
        if "person" in kinds or is_full_name or not self._names_with_a_capital.isdisjoint(capitalized):
            return "person"
        return "identifier" if "identifier" in kinds or any(find_identifiers(text)) else None

    @cached_property
    def unjudged_scripts(self) -> list[str]:
        """These scripts have no capitals in this text, so names in them are missed."""
        lexicon, words, capitalized = self._lexicon, Counter[str](), Counter[str]()
        columns = lexicon.spellings, lexicon.flags.tolist(), lexicon.occurrences.tolist()
        for spelling, flags, count in zip(*columns, strict=False):
            if flags & lx.WORD and len(spelling.encode()) > _SHORT_WORD_BYTES:
                # A word may mix scripts, as `μmol` and `Debianは` do.
                counter, letter = (capitalized, 0) if spelling[0].isupper() else (words, -1)
                counter[spelling[letter]] += count
        words, capitalized = _by_script(words), _by_script(capitalized)
        return [
            script
            for script, count in words.most_common()
            if count >= _FEWEST_WORDS and capitalized[script] < _FEWEST_CAPITALS * count
        ]

    @property
    def cautions(self) -> list[str]:
        if not self.unjudged_scripts:
            return []
        return [
            "Names cannot be recognised in these scripts, which have no capital letters in this text: "
            f"{', '.join(self.unjudged_scripts)}. List the names in `exclude`, or set `group_field` and "
            "`min_documents`."
        ]

    def find(self, shard: Shard) -> I64:
        """Return the spans to cut out, in bytes. Empty ones keep a public name out of phrases."""
        tokens, (is_name, is_private) = self._lexicon.tokens(shard), self._name_rows
        words = tokens.spans(np.flatnonzero(is_private[tokens.rows]))
        gaps = _gaps_around(tokens, np.flatnonzero(is_name[tokens.rows]))
        spans = np.concatenate([words, _shaped_spans(shard), np.stack([gaps, gaps], axis=1)])
        if not self._terms:
            return spans
        # A span is spared if a term holds all of it, apart from a word's space.
        terms = self._matcher.find(shard)
        holder = np.searchsorted(terms.start, spans[:, 0], "right") - 1
        ends = np.append(terms.end, 0)[holder]
        return spans[(spans[:, 1] > ends) | (spans[:, 0] >= ends)]

    @cached_property
    def _matcher(self) -> TermMatcher:
        return TermMatcher(self._terms)

    @cached_property
    def _name_rows(self) -> tuple[Mask, Mask]:
        """Mark the spellings of names and logins, and those of them that are not public."""
        lexicon = self._lexicon
        is_person, is_identifier, is_doubtful, is_also_a_word, _ = (
            it[lexicon.key_of_row] for it in self._verdicts
        )
        is_name = is_person | is_identifier | is_doubtful | (is_also_a_word & (lexicon.flags & lx.LOWER == 0))
        spellings = list(compress(lexicon.spellings, is_name))
        public, is_private = public_words(self._reference, spellings), is_name.copy()
        is_private[is_name] = [
            it not in public and it.casefold() not in self.glossary_words for it in spellings
        ]
        return is_name, is_private

    def _private(self, chosen: Mask) -> list[str]:
        keys = [key for key in compress(self._lexicon.keys, chosen) if key not in self.glossary_words]
        public = public_words(self._reference, [*keys, *map(str.capitalize, keys)])
        return [key for key in keys if key not in public and key.capitalize() not in public]


def judge_corpora(
    corpora: Sequence[Corpus], progress: Progress = silent, sample_bytes: int | None = None
) -> tuple[Lexicon, Verdicts]:
    """Read the corpora twice, held-out documents included. `sample_bytes` bounds the text that is used."""
    share = (sample_bytes or 0) / max(sum(corpus.summary.bytes for corpus in corpora), 1)
    if 0 < share < 1:
        corpora = [_sampled(corpus, share) for corpus in corpora]
    lexicon = Lexicon(corpora, part_of(progress, 0, 2))
    return lexicon, judge_words(lexicon, *survey(lexicon, corpora, part_of(progress, 1, 2)))


def find_german_nouns(corpora: Sequence[tuple[Corpus, int]], progress: Progress = silent) -> frozenset[str]:
    """Return the words, case-folded, that have a capital in the German documents but are nobody's name.

    Each corpus comes with its holdout threshold, since held-out text must not help training.
    """
    sizes = Counter[str]()
    for corpus, _ in corpora:
        sizes.update({code: size.bytes for code, size in corpus.summary.languages.items()})
    if not has_german(sizes):
        return frozenset()
    chosen = [
        _sampled(corpus, _NOUN_BYTES / sizes[GERMAN], threshold, GERMAN)
        for corpus, threshold in corpora
        if GERMAN in corpus.summary.languages
    ]
    lexicon, verdicts = judge_corpora(chosen, progress)
    return frozenset(compress(lexicon.keys, verdicts.is_german_noun))


def has_german(bytes_by_language: Counter[str]) -> bool:
    return bytes_by_language[GERMAN] > _LEAST_GERMAN * bytes_by_language.total()


def _sampled(corpus: Corpus, share: float, threshold: int = 0, language: str | None = None) -> Corpus:
    def load_shard(index: int) -> Shard:
        shard = corpus.load_shard(index)
        kept = (shard.hashes < share * 2**64) & ~is_held_out(shard, threshold)
        if language:
            kept &= np.array(shard.languages) == language
        return Shard.of(map(shard.document, np.flatnonzero(kept).tolist()))

    return replace(corpus, load_shard=load_shard)


def _gaps_around(tokens: Tokens, names: I64) -> I64:
    """Return the spaces beside all that may be a name, even one of ordinary words such as `Hope Young`."""
    contexts, (first, second, _) = find_contexts(tokens), find_pairs(tokens)
    names = np.concatenate([names, contexts.titled, contexts.cued, first, second])
    after = names + 1 + tokens.has(names + 1, lx.COMMA)
    beside = np.concatenate([names, after])
    return tokens.spans(beside[tokens.has(beside, lx.SPACED)])[:, 0]


def _shaped_spans(shard: Shard) -> I64:
    return np.array(list(_shaped(shard)), np.int64).reshape(-1, 2)


def _shaped(shard: Shard) -> Iterator[tuple[int, int]]:
    for offset, document in zip(shard.offsets.tolist(), shard, strict=False):
        text, done = document.text, 0
        for start, end, _ in sorted(find_identifiers(text)):
            offset, done = offset + len(text[done:start].encode()), start
            has_space = start > 0 and text[start - 1] == " "
            yield offset - has_space, offset + len(text[start:end].encode())


def _by_script(letters: Counter[str]) -> Counter[str]:
    scripts = Counter[str]()
    for letter, count in letters.items():
        name = unicodedata.name(letter, "UNKNOWN").split()[0]
        scripts[_SCRIPT_NAMES.get(name, name.capitalize())] += count
    return scripts
