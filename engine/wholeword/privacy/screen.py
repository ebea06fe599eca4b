"""This module applies `drop_identifiers` and `exclude` to everything that an operation learns from.

The pipeline hands an operation corpora and a glossary that have passed the screen, so that it never sees
what must stay out. The report is measured on the text as it was.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from tokenizers import Tokenizer

from wholeword.corpus.corpus import Corpus
from wholeword.corpus.cutting import cut_out
from wholeword.corpus.glossary import Glossary
from wholeword.corpus.shards import Document, Shard
from wholeword.corpus.term_matching import TermMatcher
from wholeword.native.threads import InBackground
from wholeword.privacy.exclusions import Exclusions, fold, is_long
from wholeword.privacy.logins import plain_spellings
from wholeword.privacy.patterns import LETTERS, find_identifiers
from wholeword.privacy.public import public_words
from wholeword.privacy.recognizer import Recognizer, judge_corpora
from wholeword.progress import Progress, silent

AUDITED_BYTES = 128 << 20
"""If the recogniser serves only the audit, it reads a sample of this size. Entries come from common words."""
_SHORTEST_PART = 3


@dataclass
class Screen:
    corpora: Sequence[Corpus] = ()
    glossary: Glossary | None = None
    reference: Callable[[], Tokenizer | None] = lambda: None
    """This gives the tokenizer whose words are public. It is parsed only if it is needed."""
    drops_identifiers: bool = False
    exclude: Glossary | None = None
    progress: Progress = silent
    _judging: InBackground[Recognizer] | None = field(default=None, init=False)

    @property
    def is_active(self) -> bool:
        return self.drops_identifiers or self.exclude is not None

    @cached_property
    def recognizer(self) -> Recognizer:
        return self._judging.result(self.progress) if self._judging else self._judge(self.progress)

    @contextmanager
    def judging_meanwhile(self) -> Iterator[None]:
        """Read the corpora for the audit on another thread, since training mostly keeps one core busy."""
        with closing(InBackground(self._judge)) as self._judging:
            yield

    def _judge(self, progress: Progress) -> Recognizer:
        judged = judge_corpora(self.corpora, progress, None if self.is_active else AUDITED_BYTES)
        return Recognizer(*judged, self.reference(), self.glossary)

    @cached_property
    def exclusions(self) -> Exclusions:
        """These are the listed texts, the names and numbers in them, and logins that hold a short name."""
        listed = [term.text for term in self.exclude.terms] if self.exclude else []
        if not listed:
            return Exclusions([])
        parts, names = self._names_in(listed), self.recognizer.words
        short = {it for it in map(fold, [*listed, *parts]) if len(it) >= _SHORTEST_PART and not is_long(it)}
        logins = [word for word, kind in names.items() if kind == "identifier" and _has_one_of(word, short)]
        numbers = [text[start:end] for text in listed for start, end, _ in find_identifiers(text)]
        return Exclusions([*listed, *parts, *logins, *numbers])

    def _names_in(self, listed: list[str]) -> set[str]:
        """Return the words of the texts that are private names, in each spelling that the corpora have."""
        recognizer = self.recognizer
        known = {*recognizer.words, *recognizer.doubtful}
        words = {word for text in listed for word in LETTERS.findall(text)}
        words = {it for it in words if fold(it) not in recognizer.glossary_words}
        # A register may write its names in capitals or in lower case, and without their accents.
        plain = {spelling for word in words for spelling in plain_spellings(fold(word))}
        names = {it for it in words if it[0].isupper() and len(it) >= _SHORTEST_PART}
        public = public_words(self.reference(), [*names, *map(str.capitalize, names)])
        names = {it for it in names if public.isdisjoint((it, it.capitalize()))}
        return names.union(name for name in known if not plain.isdisjoint(plain_spellings(name)))

    def corpus(self, corpus: Corpus) -> Corpus:
        """Return the corpus without what must stay out. It is cut again each time that a shard is loaded.

        It is a new object, so no counts that were stored or made early for the old one are used for it.
        """
        if not self.is_active:
            return corpus
        # Shards are loaded on threads, so all that they share is made now, on one of them.
        self.shard(Shard.of([Document("a")]))
        return replace(corpus, load_shard=lambda index: self.shard(corpus.load_shard(index)))

    def shard(self, shard: Shard) -> Shard:
        spans = [self.recognizer.find(shard)] if self.drops_identifiers else []
        if self.exclusions:
            found = self._matcher.find(shard)
            is_first = found.start == shard.offsets[found.document]
            has_space = ~is_first & (np.frombuffer(shard.text, np.uint8)[found.start - 1] == ord(" "))
            spans.append(np.stack([found.start - has_space, found.end], axis=1))
        return cut_out(shard, np.concatenate(spans)) if spans else shard

    @cached_property
    def allowed_glossary(self) -> Glossary | None:
        """Where the two lists disagree, `exclude` wins."""
        if not (self.glossary and self.exclusions):
            return self.glossary
        terms = [term for term in self.glossary.terms if not self.exclusions.bars(term.text)]
        return self.glossary.model_copy(update={"terms": terms})

    def warnings(self, entries: Callable[[], Iterable[str]]) -> list[str]:
        """Say what the screen could not do. `entries` gives the text of the finished tokenizer's entries."""
        warnings = list(self.recognizer.cautions) if self.drops_identifiers else []
        given, allowed = self.glossary, self.allowed_glossary
        if given and allowed and (lost := len(given.terms) - len(allowed.terms)):
            warnings.append(f"Glossary terms left out because they hold text from `exclude`: {lost:,}.")
        if self.exclusions and (left := sum(map(self.exclusions.bars, entries()))):
            warnings.append(
                f"Entries that still hold text from `exclude`: {left:,}. Single characters and the entries "
                "of a base cannot be kept out. `wholeword audit --find` shows them."
            )
        return warnings

    @cached_property
    def _matcher(self) -> TermMatcher:
        listed = [term.text for term in self.exclude.terms] if self.exclude else []
        return TermMatcher([*listed, *sorted(self.exclusions.texts)])


def _has_one_of(word: str, short: set[str]) -> bool:
    return any(word[:length] in short or word[-length:] in short for length in range(_SHORTEST_PART, 6))
