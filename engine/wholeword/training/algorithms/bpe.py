"""BPE over any alphabet: the textbook's first merges, or under focus the best of a longer list."""

from collections.abc import Collection, Sequence

import numpy as np

from wholeword.corpus.counting.pre_tokenizer import padded
from wholeword.native.kernels import F64
from wholeword.progress import Progress
from wholeword.spec import ResolvedSpec
from wholeword.training.alphabets import Alphabet
from wholeword.training.byte_level import read_bytes
from wholeword.training.glossary.surface_forms import TermForm, words_within
from wholeword.training.glossary.term_entries import fit_term_entries, spellings_to_isolate
from wholeword.training.glossary.term_merges import append_term_merges
from wholeword.training.merges.candidates import Candidates, learn_candidates
from wholeword.training.merges.choice import Offers, Selection, choose_entries, saved_by
from wholeword.training.vocabulary import MergeList, Vocabulary
from wholeword.training.weighting.focus import (
    CANDIDATES_PER_ENTRY,
    Choice,
    jargon_worth,
    strongest_affordable,
    token_allowance,
)
from wholeword.training.weighting.weights import WeightedWords, to_whole_numbers, unit_for


def train_byte_bpe(
    alphabet: Alphabet,
    words: WeightedWords,
    forms: Sequence[TermForm],
    spec: ResolvedSpec,
    room: int,
    progress: Progress,
) -> Vocabulary:
    """Terms get one entry each, which `ignore_merges` finds, and so leave all other words alone."""
    terms = fit_term_entries(forms, alphabet, spec, room)
    # The terms' entries cost tokens too, so jargon gets less the more room they take.
    left_for_jargon = (1 - len(terms.forms) / max(room, 1)) ** 3
    allowance = token_allowance(spec.focus, words) * left_for_jargon
    # A phrase can only take in a word that merges lead to.
    if terms.forms and not spec.phrases:
        words = words.without(words_within(terms.forms.values(), spec.split_pattern))
    candidates = learn_candidates(alphabet, words, _how_many(room, spec), spec, progress)
    merges, learned = _keep(
        candidates, _values(candidates, spec), words, alphabet, terms.forms, spec, room, allowance
    )
    own = [form.text for entry, form in terms.forms.items() if entry not in learned]
    return Vocabulary(
        entries=[*alphabet.entries, *learned, *map(alphabet.spell, own)],
        fixed=len(alphabet.entries),
        merges=merges,
        terms=own,
        # A run of words is not looked up, so among phrases a term needs merges or a place of its own.
        isolated=spellings_to_isolate(terms.forms.values(), spec, also=own if spec.phrases else ()),
        term_reasons=terms.reasons,
    )


def train_character_bpe(
    alphabet: Alphabet,
    words: WeightedWords,
    forms: Sequence[TermForm],
    spec: ResolvedSpec,
    room: int,
    progress: Progress,
) -> Vocabulary:
    candidates = learn_candidates(alphabet, words, _how_many(room, spec), spec, progress)
    values, reasons = _values(candidates, spec), dict[str, str]()
    if forms:
        candidates, required, _, reasons = append_term_merges(candidates, forms, alphabet, spec, room)
        values = np.where(required, np.inf, _values(candidates, spec))
    allowance = token_allowance(spec.focus, words)
    merges, learned = _keep(candidates, values, words, alphabet, (), spec, room, allowance)
    return Vocabulary([*alphabet.entries, *learned], len(alphabet.entries), merges, term_reasons=reasons)


def _how_many(room: int, spec: ResolvedSpec) -> int:
    return room * CANDIDATES_PER_ENTRY if spec.focus else room


def _values(candidates: Candidates, spec: ResolvedSpec) -> F64:
    """Without focus the order of learning decides, as in the textbook."""
    return candidates.worth if spec.focus else np.arange(len(candidates), 0, -1, dtype=np.float64)


def _keep(
    candidates: Candidates,
    values: F64,
    words: WeightedWords,
    alphabet: Alphabet,
    term_entries: Collection[str],
    spec: ResolvedSpec,
    room: int,
    allowance: float,
) -> tuple[MergeList, dict[str, None]]:
    """The merges to keep, and the learned entries in order: their results, and words that are looked up."""
    results = candidates.results()
    if len(results) + len(term_entries) <= room:
        return candidates.merges(), dict.fromkeys(results)
    jargon = jargon_worth(words, alphabet.spell)
    offers = Offers(
        parts=candidates.parts - len(alphabet.entries),
        values=values,
        costs=np.array([entry not in term_entries for entry in results], np.float64),
        bonuses=np.array([jargon.get(entry, 0.0) for entry in results]),
        word_worth=_word_worth(words, results) if spec.word_entries else np.zeros(len(results)),
    )
    lengths = np.array([len(entry) for entry in results], np.float64)

    def choose(pull: float) -> Choice[Selection]:
        chosen = choose_entries(offers._replace(bonuses=pull * offers.bonuses), room - len(term_entries))
        if not spec.word_entries:
            return Choice(chosen, float(candidates.worth[chosen.merges].sum()))
        return Choice(chosen, saved_by(chosen, offers, lengths))

    chosen = strongest_affordable(choose, allowance, spec.focus) if jargon else choose(0.0).kept
    learned = np.flatnonzero(chosen.merges | chosen.words).tolist()
    return candidates.merges(chosen.merges), dict.fromkeys(results[index] for index in learned)


def _word_worth(words: WeightedWords, results: Sequence[str]) -> F64:
    """Rounded as the merge loop rounds it, so that a merge which only one word uses is left with nothing."""
    spelled = [read_bytes(entry) for entry in results]
    offsets = np.cumsum([0, *map(len, spelled)])
    rows = words.counts.row_finder()(padded(b"".join(spelled)), np.stack([offsets[:-1], offsets[1:]], axis=1))
    unit = unit_for(words.weights())
    return np.where(rows >= 0, to_whole_numbers(words.worth(), unit)[rows] / unit, 0.0)
