"""Chooses the new entries: merges for BPE, and for WordPiece and Unigram entries that need no merges."""

import numpy as np

from wholeword.formats.loaded import LoadedTokenizer
from wholeword.native.kernels import F64
from wholeword.operations.extension import terms
from wholeword.operations.extension.growing import JOIN_BONUS, Addition, grow, lowest_score, next_id
from wholeword.operations.extension.inputs import Lesson
from wholeword.operations.extension.joining import choose_candidates, join_pieces, piece_alphabet
from wholeword.operations.extension.segments import ModelWords, Segments, segment
from wholeword.progress import Progress, part_of
from wholeword.spec import ResolvedSpec
from wholeword.training.glossary.surface_forms import NO_ROOM
from wholeword.training.glossary.term_merges import append_term_merges
from wholeword.training.merges.candidates import Candidates

CANDIDATES_PER_ENTRY = 6
"""More than a fresh vocabulary needs: a few thousand entries leave much jargon further down the list."""
_SPARE_ENTRIES = (1.5, 3.0, CANDIDATES_PER_ENTRY)
"""How many candidates are tried for each entry, until enough of them turn out to be used."""
_USUAL_ROUNDS, _MOST_ROUNDS = 4, 20
_UNKNOWN_CHARACTER = "It holds a character that the base has no entry for, and that merges cannot reach."


Learned = tuple[list[Addition], dict[str, str]]
"""The entries to add, and the reasons for terms that got none."""


def learn_bpe(tokenizer: LoadedTokenizer, segments: Segments, lesson: Lesson, progress: Progress) -> Learned:
    """New merges rank after all old ones, so they only join what the base has cut: no text gets longer."""
    spec, alphabet = lesson.spec, piece_alphabet(tokenizer)
    limit = _how_many(lesson.room, CANDIDATES_PER_ENTRY if spec.focus else 2)
    learned = join_pieces(tokenizer.layout, alphabet, lesson.words, segments, limit, spec)
    progress("training", 0.5)
    # The terms are words of the base's model already, and `term_room` is their share.
    plain = spec.model_copy(
        update={"algorithm": "bpe", "vocab_size": lesson.term_room, "glossary_share": 1.0}
    )
    candidates, required, _, reasons = append_term_merges(learned, lesson.forms, alphabet, plain, lesson.room)
    values = np.where(required, np.inf, _values(candidates, spec))
    chosen = choose_candidates(candidates, alphabet, values, _entries(tokenizer), lesson.room, lesson)
    reasons = {term: terms.NO_ROOM if it == NO_ROOM else _UNKNOWN_CHARACTER for term, it in reasons.items()}
    return [Addition(merge.result, merge) for merge in candidates.merges(chosen.kept)], reasons


def learn_entries(
    tokenizer: LoadedTokenizer, segments: Segments, lesson: Lesson, progress: Progress
) -> Learned:
    for_terms, reasons = terms.term_entries(tokenizer, lesson.forms, min(lesson.term_room, lesson.room))
    if for_terms:
        tokenizer = grow(tokenizer, for_terms)
        segments = segment(tokenizer, lesson.words.words, part_of(progress, 0, _USUAL_ROUNDS + 1))
    spec, alphabet, room = lesson.spec, piece_alphabet(tokenizer), lesson.room - len(for_terms)
    limit = _how_many(room, CANDIDATES_PER_ENTRY)
    candidates = join_pieces(tokenizer.layout, alphabet, lesson.words, segments, limit, spec)
    values, barred = _values(candidates, spec), _entries(tokenizer)
    results, scores = candidates.results(), _scores(tokenizer, candidates)
    for spare in (_how_many(room, factor) for factor in _SPARE_ENTRIES):
        chosen = choose_candidates(candidates, alphabet, values, barred, spare, lesson)
        bonuses = {
            Addition(results[at], score=scores[at]): chosen.bonus[at] for at in np.flatnonzero(chosen.kept)
        }
        used = _most_used(tokenizer, lesson.words, bonuses, room, progress)
        if len(used) == room or spare >= len(candidates):
            break
    return for_terms + used, reasons


def _most_used(
    tokenizer: LoadedTokenizer,
    words: ModelWords,
    bonuses: dict[Addition, float],
    room: int,
    progress: Progress,
) -> list[Addition]:
    """An entry that only led to a longer one is not needed, so entries are ranked by their actual use."""
    first = next_id(tokenizer)

    def by_use(additions: list[Addition], step: int) -> list[Addition]:
        share = part_of(progress, min(step + 1, _USUAL_ROUNDS), _USUAL_ROUNDS + 1)
        cut = segment(grow(tokenizer, additions), words.words, share)
        is_new = cut.ids >= first
        uses = np.bincount(cut.ids[is_new] - first, words.worth[cut.rows()[is_new]], len(additions))
        values = uses + [bonuses[addition] for addition in additions]
        return [additions[at] for at in np.argsort(-values, kind="stable").tolist() if uses[at]]

    chosen: list[Addition] = []
    waiting = by_use(list(bonuses), 0) if bonuses else []
    for step in range(1, _MOST_ROUNDS):
        if not waiting or not (left := room - len(chosen)):
            break
        # Leaving out what no word uses changes no word's pieces, so all that stays is reachable.
        chosen, waiting = by_use(chosen + waiting[:left], step), waiting[left:]
    return chosen


def _how_many(room: int, per_entry: float) -> int:
    return int(room * per_entry) + 100


def _values(candidates: Candidates, spec: ResolvedSpec) -> F64:
    """Without focus the order of learning decides."""
    return candidates.worth if spec.focus else np.arange(len(candidates), 0, -1, dtype=np.float64)


def _entries(tokenizer: LoadedTokenizer) -> set[str]:
    return {*tokenizer.layout.vocab, *(token.content for token in tokenizer.layout.added.values())}


def _scores(tokenizer: LoadedTokenizer, candidates: Candidates) -> list[float]:
    if tokenizer.layout.kind != "Unigram":
        return [0.0] * len(candidates)
    scores = [score for _, score in tokenizer.layout.model["vocab"]][
        : len(candidates.entries) - len(candidates)
    ]
    for left, right in candidates.parts.tolist():
        scores.append(scores[left] + scores[right] + JOIN_BONUS)
    lowest = lowest_score(tokenizer)
    return [max(lowest, score) for score in scores[len(scores) - len(candidates) :]]
