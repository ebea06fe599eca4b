"""This module finds and ranks the forms in which a glossary's terms need entries."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from wholeword.corpus.characters import UNSPACED, character_classes
from wholeword.corpus.counting.normalizing import normalize
from wholeword.corpus.counting.pre_tokenizer import padded, split_words
from wholeword.corpus.counting.split_patterns import keeps_spaces
from wholeword.corpus.counting.word_counts import WordCounts
from wholeword.corpus.counting.word_table import WordTable
from wholeword.corpus.glossary import Glossary
from wholeword.corpus.holdout import is_held_out
from wholeword.corpus.languages import UNKNOWN_LANGUAGE
from wholeword.corpus.shards import Shard
from wholeword.corpus.term_matching import TermMatcher, fold_case
from wholeword.native.threads import reduce_on_threads
from wholeword.progress import Progress
from wholeword.spec import ResolvedSpec, SplitPattern
from wholeword.training.text import TrainingText

BUDGET_FULL = (
    "More frequent terms filled the glossary's share of the vocabulary. Raise `glossary_share` or the size."
)
UNCOVERED = "It holds a character that the alphabet lacks. Raise `vocab_size`."

_FIRST_BYTE_OF_UNSPACED_SCRIPTS = 0xE0
_MAX_UNSEEN_FORMS = 300
"""At most this many forms are kept that neither the glossary nor the training text has."""


class TermForm(NamedTuple):
    text: str
    """This is a spelling as the tokenizer will meet it, with or without the space before it."""
    terms: tuple[str, ...]
    """It is a form of these terms of the glossary, which differ at most in letter case."""
    occurrences: int
    is_given: bool
    """This is true of the glossary's own spelling."""
    touches_letters: bool
    """This is true if it may stand within a run of letters, as in Chinese or Thai."""

    @property
    def is_unlikely(self) -> bool:
        """Tell whether this is a spelling without its space that the text never has."""
        return not (self.text.startswith(" ") or self.occurrences or self.touches_letters)


def find_term_forms(
    glossary: Glossary | None, texts: Sequence[TrainingText], spec: ResolvedSpec, progress: Progress
) -> list[TermForm]:
    """Find how the training text spells the terms, and return their forms, the most useful first."""
    if not (glossary and spec.glossary_share):
        return []
    matcher = TermMatcher([term.text for term in glossary.terms])

    def add(tables: tuple[WordTable, WordTable], item: tuple[TrainingText, int]) -> None:
        text, index = item
        _add_spellings(tables, matcher, text.corpus.load_shard(index), text.threshold)

    items = [(text, index) for text in texts for index in range(text.corpus.summary.shards)]
    spellings, touching = Counter[str](), set[str]()
    for tables in reduce_on_threads(
        items, lambda: (WordTable(), WordTable()), add, lambda done: progress("counting", done)
    ):
        every, in_letters = (WordCounts.from_tables({UNKNOWN_LANGUAGE: table}) for table in tables)
        spellings.update(dict(zip(every.words(), every.occurrences.tolist(), strict=True)))
        touching.update(in_letters.words())
    return _rank_forms(glossary, spellings, touching, spec)


def _add_spellings(
    tables: tuple[WordTable, WordTable], matcher: TermMatcher, shard: Shard, threshold: int
) -> None:
    matches, text = matcher.find(shard), padded(shard.text)
    kept = ~is_held_out(shard, threshold)[matches.document]
    starts, ends = matches.start[kept], matches.end[kept]
    has_space = (text[starts - 1] == ord(" ")) & (starts > shard.offsets[matches.document[kept]])
    touches = (text[ends] >= _FIRST_BYTE_OF_UNSPACED_SCRIPTS) | (text[starts - 1] >= 0x80)
    spans = np.stack([starts - has_space, ends], axis=1).astype(np.int64)
    for table, own in zip(tables, (spans, spans[touches]), strict=True):
        table.add(text, own, np.ones(len(own), np.int64), np.zeros(len(own), np.int64))


def _rank_forms(
    glossary: Glossary, spellings: Counter[str], touching: set[str], spec: ResolvedSpec
) -> list[TermForm]:
    """Give each spelling a form for the start of a line and, if entries hold spaces, one after a space."""
    spaced, terms = keeps_spaces(spec.split_pattern), dict[str, list[str]]()
    for term in glossary.terms:
        terms.setdefault(fold_case(term.text), []).append(term.text)
    forms: dict[str, TermForm] = {}
    term_occurrences: Counter[tuple[str, ...]] = Counter()
    given = [(term.text, 0, True) for term in glossary.terms]
    for seen, count, is_given in [*given, *((*each, False) for each in sorted(spellings.items()))]:
        bare = seen.removeprefix(" ")
        owners = tuple(terms.get(fold_case(bare), [bare]))
        term_occurrences[owners] += count
        text = normalize(bare.encode(), spec.normalization, spec.lowercase, spec.case_rules).decode()
        touches = seen in touching or any(character_classes()[ord(it)] & UNSPACED for it in text)
        for space in (" ", "") if spaced else ("",):
            form = forms.get(space + text) or TermForm(space + text, owners, 0, is_given, False)
            forms[form.text] = form._replace(
                occurrences=form.occurrences + (count if not spaced or seen == space + bare else 0),
                touches_letters=form.touches_letters or touches,
            )

    def usefulness(form: TermForm) -> float:
        # A form that was never seen is as likely as its term is common, and likelier after a space.
        likelihood = (0.01 + form.is_given * 0.1) * (1.0 if form.text[0] == " " else 0.5)
        return form.occurrences + likelihood * math.pow(1 + term_occurrences[form.terms], 0.5)

    ranked = sorted(forms.values(), key=usefulness, reverse=True)
    if not spec.lowercase:
        ranked += [form for form in map(_capitalised, ranked) if form and form.text not in forms]
    dropped = set([form for form in ranked if not form.is_given and not form.occurrences][_MAX_UNSEEN_FORMS:])
    return [form for form in ranked if form not in dropped]


def _capitalised(form: TermForm) -> TermForm | None:
    """Return the form in which a term that the text has in lower case would open a sentence."""
    text = " " + form.text[1:2].upper() + form.text[2:]
    if form.occurrences and text.lower() == form.text != text:
        return form._replace(text=text, occurrences=0, is_given=False)
    return None


def forms_by_word(words: Mapping[TermForm, list[str]]) -> list[TermForm]:
    """Make one form of each word. Terms share words, and a normaliser can make several spellings one."""
    sharing: dict[str, list[TermForm]] = {}
    for form, found in words.items():
        for word in found:
            sharing.setdefault(word, []).append(form)
    return [
        TermForm(
            word,
            tuple(dict.fromkeys(term for form in forms for term in form.terms)),
            sum(form.occurrences for form in forms),
            any(form.is_given for form in forms),
            any(form.touches_letters for form in forms),
        )
        for word, forms in sharing.items()
    ]


def reasons_by_term(forms: Sequence[TermForm], admit: Callable[[TermForm], str | None]) -> dict[str, str]:
    """Offer each form to `admit`, which returns a reason if it refuses. Collect those of needed forms."""
    reasons: dict[str, str] = {}
    for form in forms:
        if (reason := admit(form)) and (form.is_given or form.occurrences):
            for term in form.terms:
                reasons.setdefault(term, reason)
    return reasons


def special_token_reason(form: TermForm, spec: ResolvedSpec) -> str | None:
    if any(token in form.text for token in spec.special_tokens):
        return "It holds a special token, which is always cut out first."
    return None


def is_one_word(form: TermForm, pattern: SplitPattern) -> bool:
    return split_words(form.text, pattern) == [form.text]
