"""This module keeps the entries of a base that the corpora and the glossary need most, and drops the others.

A word whose tokens are all kept gets the same tokens as before, so a model needs no training for it.
"""

import re
import string
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from wholeword.corpus.corpus import Corpus
from wholeword.corpus.glossary import Glossary, Term
from wholeword.errors import SpecError
from wholeword.formats.encoding.pieces import entry_bytes
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.operations.bases.listed_text import without_listed_text
from wholeword.operations.bases.segments import BARRIER, segment
from wholeword.operations.bases.split import BaseSplit
from wholeword.operations.operation import OperationInputs, Trained, with_algorithm_of
from wholeword.operations.trimming.entries import BaseEntries
from wholeword.operations.trimming.ranking import rank_entries
from wholeword.progress import Progress
from wholeword.spec import ResolvedSpec, Spec, with_defaults
from wholeword.training.glossary.surface_forms import BUDGET_FULL, TermForm, find_term_forms, reasons_by_term
from wholeword.training.text import TrainingText
from wholeword.training.vocabulary import Merge, MergeList, Vocabulary
from wholeword.training.weighting.weigh import weigh_words
from wholeword.training.weighting.weights import WeightedWords

_BETWEEN_WORDS = re.compile(r"\S +\S")
_USUAL_CHARACTER = re.compile(r"[\x80-\u024f\u0370-\u03ff\u2000-\u22ff]")
"""Accented and Greek letters, punctuation and signs turn up in text of any language."""
_CODE_POINTS = 0x110000
_STILL_LISTED = (
    "The split pattern of {} lists its terms or phrases, and `trim` keeps that pattern whole. If they hold "
    "text that must be kept out, train the base again with `exclude` or `drop_identifiers`."
)

Kept = dict[int, None]
"""These are ids of the base, the most needed first. Any first part of them is a tokenizer that works."""


def trim_tokenizer(
    base: LoadedTokenizer, filled: Spec, inputs: OperationInputs, progress: Progress
) -> Trained:
    split, entries, size = BaseSplit(base), BaseEntries(base, inputs.excluded), filled.vocab_size
    recorded, spec = _resolve(filled, split)

    # 1. Count the words that the base's model sees, and find the entries that must stay.
    texts = split.count(filled, inputs, progress)
    forms = find_term_forms(inputs.glossary, texts, spec, progress)
    characters = _characters(split, inputs.corpora, texts, forms)
    required = entries.required(characters)
    if size is not None and size < len(required):
        raise SpecError(
            f"A `vocab_size` of {size:,} cannot hold the special tokens of {base.name} and the alphabet that "
            "the corpora need.",
            f"The smallest size that works is {len(required)}.",
        )

    # 2. Keep the tokens of the glossary's terms.
    fixed: Kept = dict.fromkeys(sorted(required))
    limit = min(spec.vocab_size, len(fixed) + int(spec.glossary_share * spec.vocab_size))
    reasons = _keep_terms(fixed, entries, split, forms, limit)

    # 3. Keep what the words use most, and give any room that is left to the base's most common entries.
    phrases = _count_phrases(entries, texts, spec, progress)

    def choose(words: WeightedWords, step: Progress) -> Kept:
        spelled = [*map(split.spell, words.counts.words()), *phrases]
        frequencies = np.concatenate([words.expected_frequencies(), list(phrases.values())])
        kept = dict(fixed)
        _keep(kept, entries, rank_entries(entries, spelled, frequencies, fixed, size, step), spec.vocab_size)
        if size is not None:
            _keep(kept, entries, _spare_entries(entries, characters, kept), size)
        return kept

    words, balance, step = weigh_words(
        spec,
        texts,
        [text.counts for text in texts],
        None,
        inputs.parallel,
        lambda draft, step: entries.keeping(choose(draft, step)).tokenizer,
        progress,
    )
    kept = list(choose(words, step))
    trimmed = entries.keeping(kept)
    vocabulary = replace(
        _vocabulary(trimmed, len(required)),
        term_reasons=reasons,
        language_weights=balance.weights,
        warnings=[*balance.warnings, *_warnings(len(kept), size, reasons)],
    )
    may_leak = filled.is_screened and without_listed_text(base) is not base
    return Trained(
        recorded,
        spec,
        trimmed,
        vocabulary,
        texts,
        smaller=lambda smaller: entries.keeping(kept[: max(smaller, len(required))]),
        warnings=[_STILL_LISTED.format(base.name)] if may_leak else [],
    )


def _resolve(filled: Spec, split: BaseSplit) -> tuple[Spec, ResolvedSpec]:
    """Return the spec to record and the spec to count by. Without a `vocab_size`, the base's is the limit."""
    base, recorded = split.base, with_algorithm_of(split.base, filled)
    size = base.tokenizer.get_vocab_size()
    if filled.vocab_size and filled.vocab_size >= size:
        raise SpecError(
            f"{base.name} has {size:,} entries, so a `vocab_size` of {filled.vocab_size:,} trims nothing.",
            "Lower `vocab_size`, or leave it out to keep just the entries that the corpora use.",
        )
    return recorded, ResolvedSpec.of(
        with_defaults(recorded, vocab_size=size),
        merge_rule="frequency",
        new_tokens=0,
        special_tokens=[],
        normalization="none",
        split_pattern=split.pattern,
        character_coverage=1.0,
        byte_fallback=base.layout.byte_fallback,
        word_entries=False,
    )


def _characters(
    split: BaseSplit, corpora: Sequence[Corpus], texts: Sequence[TrainingText], forms: Sequence[TermForm]
) -> set[str]:
    """Return ASCII and the characters of the corpora and the terms, as the base's model spells them.

    Documents that were held out or not counted are read too, so that no text of the corpora becomes unknown.
    """
    seen = np.zeros(_CODE_POINTS, np.bool_)
    for text in texts:
        seen[text.counts.characters()[0]] = True
    normalized = "".join(map(chr, np.flatnonzero(seen).tolist()))
    if not split.base.layout.byte_level:
        for shard in (shard for corpus in corpora for shard in corpus.shards()):
            seen[np.frombuffer(shard.text.decode().encode("utf-32-le"), "<u4")] = True
    given = {*string.printable, *map(chr, np.flatnonzero(seen).tolist()), *"".join(it.text for it in forms)}
    words = split.words_of([f" {character}" for character in given])
    return set(split.spell(" " + normalized + "".join(word for own in words for word in own)))


def _keep(kept: Kept, entries: BaseEntries, wanted: Iterable[int], size: int) -> None:
    """Add the entries in order, each with the parts that lead to it, as far as they fit in `size`."""
    for index in wanted:
        if len(kept) >= size:
            return
        needed = dict.fromkeys(entries.with_parts(index, kept))
        if len(kept) + len(needed) <= size and not any(map(entries.is_excluded, needed)):
            kept |= needed


def _keep_terms(
    kept: Kept, entries: BaseEntries, split: BaseSplit, forms: Sequence[TermForm], size: int
) -> dict[str, str]:
    """Add the tokens of each form that fits in `size`, and return a reason for each term that does not."""
    words = dict(zip(forms, split.words_of([form.text for form in forms]), strict=True))

    def admit(form: TermForm) -> str | None:
        ids = segment(entries.base, [split.spell(word) for word in words[form]]).ids
        needed = {
            each: None for index in ids[ids != BARRIER].tolist() for each in entries.with_parts(index, kept)
        }
        if len(kept) + len(needed) > size:
            return BUDGET_FULL
        kept.update(needed)
        return None

    return reasons_by_term(forms, admit)


def _count_phrases(
    entries: BaseEntries, texts: Sequence[TrainingText], spec: ResolvedSpec, progress: Progress
) -> dict[str, float]:
    """Count the base's entries of several words in the text itself, since no counted word holds one."""
    layout = entries.base.layout
    spelled = (
        (entry, entry_bytes(layout, entry).decode(errors="replace"))
        for entry, index in layout.vocab.items()
        if index not in layout.added
    )
    phrases = {text: entry for entry, text in spelled if _BETWEEN_WORDS.search(text)}
    if not phrases:
        return {}
    glossary = Glossary(terms=[Term(text=text) for text in dict.fromkeys(map(str.strip, phrases))])
    forms = find_term_forms(glossary, texts, spec.model_copy(update={"glossary_share": 1.0}), progress)
    return {
        phrases[it.text]: it.occurrences
        for it in forms
        if it.text in phrases and it.occurrences >= spec.min_documents
    }


def _spare_entries(entries: BaseEntries, characters: set[str], kept: Collection[int]) -> Iterator[int]:
    """Yield the entries that new text is likeliest to need. A missing character would lose some of it."""

    def priority(index: int) -> tuple[object, ...]:
        letters = entries.letters(index)
        return (
            not _USUAL_CHARACTER.fullmatch(letters),
            not characters.issuperset(letters),
            entries.rank(index),
        )

    return filter(entries.is_reachable, sorted(entries.by_id.keys() - kept, key=priority))


def _vocabulary(trimmed: LoadedTokenizer, fixed: int) -> Vocabulary:
    layout, ids = trimmed.layout, trimmed.layout.all_ids
    return Vocabulary(
        entries=sorted(ids, key=ids.__getitem__),
        fixed=fixed,
        merges=MergeList.of(Merge(*pair, layout.joined(*pair), 0, 0.0) for pair in layout.merges),
        scores=[score for _, score in layout.model["vocab"]] if layout.kind == "Unigram" else None,
    )


def _warnings(kept: int, size: int | None, reasons: dict[str, str]) -> Iterator[str]:
    if size is not None and kept < size:
        yield f"The vocabulary has {kept:,} of the {size:,} entries asked for: no text can use the others."
    if reasons:
        yield f"{len(reasons):,} glossary terms may take more tokens than under the base. {BUDGET_FULL}"
