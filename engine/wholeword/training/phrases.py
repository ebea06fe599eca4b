"""This module learns multi-word tokens for a new vocabulary. They are further merges, on runs of words."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from tokenizers import Tokenizer, models

from wholeword.corpus.counting.word_counts import WordCounts
from wholeword.progress import Progress
from wholeword.spec import ResolvedSpec
from wholeword.training.alphabets import BYTES
from wholeword.training.running_text import RunEncoder, count_documents, merge_runs, read_runs
from wholeword.training.text import TrainingText
from wholeword.training.vocabulary import MergeList, Vocabulary

_CANDIDATES_PER_PHRASE = 4


def add_phrases(
    vocabulary: Vocabulary,
    counts: WordCounts,
    texts: Sequence[TrainingText],
    spec: ResolvedSpec,
    budget: int,
    progress: Progress,
) -> Vocabulary:
    """Add up to `budget` phrases to a byte-level vocabulary. Only the words in `counts` can be in them."""
    # 1. Encode the runs of words, and learn merges on their tokens.
    entries = vocabulary.entries[: len(vocabulary.entries) - len(vocabulary.terms)]
    runs = read_runs(RunEncoder(counts, _segmentations(vocabulary, counts)), texts, spec, progress)
    lengths = np.array([len(entry) for entry in entries], np.int32)
    # Spare merges replace those that a term has an entry for, and those from too few documents.
    limit = budget * (_CANDIDATES_PER_PHRASE if spec.min_documents > 1 else 1) + len(vocabulary.isolated)
    learned = merge_runs(runs, entries, lengths, limit, spec, progress)

    # 2. Drop the phrases from too few documents.
    is_common = count_documents(runs, learned) >= spec.min_documents if spec.min_documents > 1 else None

    # 3. Keep the first ones that fit. A term that they lead to no longer needs an entry of its own.
    merges, merged, known = list(vocabulary.merges), dict.fromkeys(entries), set(vocabulary.entries)
    for merge in learned.merges(is_common):
        if len(known) == len(vocabulary.entries) + budget:
            break
        merges.append(merge)
        merged[merge.result] = None
        known.add(merge.result)
    terms = [term for term in vocabulary.terms if BYTES.spell(term) not in merged]
    return replace(
        vocabulary, entries=[*merged, *map(BYTES.spell, terms)], merges=MergeList.of(merges), terms=terms
    )


def _segmentations(vocabulary: Vocabulary, counts: WordCounts) -> list[list[int]]:
    """Return each word's token ids. A term that the split isolates gets none, since no phrase can hold it."""
    ids, isolated = {entry: index for index, entry in enumerate(vocabulary.entries)}, set(vocabulary.isolated)
    encoder = Tokenizer(models.BPE(ids, list(vocabulary.merges.pairs())))
    usable = [
        BYTES.spell(word) if (letters and word not in isolated) or word == "," else ""
        for word, letters in zip(counts.words(), counts.letters(), strict=True)
    ]
    return [each.ids for each in encoder.encode_batch_fast(usable)]
