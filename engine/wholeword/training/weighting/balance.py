"""This module weighs languages: `equal` by their amount of text, and `parity` by their cost in tokens."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from tokenizers import Tokenizer

from wholeword.corpus.corpus import Corpus
from wholeword.corpus.counting.word_counts import WordCounts
from wholeword.corpus.languages import UNKNOWN_LANGUAGE
from wholeword.corpus.parallel import complete_sentences
from wholeword.corpus.shards import Document
from wholeword.errors import SpecError
from wholeword.native.kernels import F64
from wholeword.spec import ResolvedSpec
from wholeword.training.text import TrainingText

Train = Callable[[Mapping[str, float]], Tokenizer]
"""This trains a tokenizer with the given weights for the languages."""

# A language earns a full share with this much text: a part of the largest language's, or about 4 MB.
_ENOUGH_OF_LARGEST, _ENOUGH_BITS = 0.005, 20e6
_STRAY_DOCUMENTS, _ENOUGH_DOCUMENTS = 2, 10
_STRAY_SHARE = 0.02

_CALIBRATION_BYTES = 3 << 20
_MIN_SENTENCES = 10
CALIBRATION_ROUNDS = 5
_FIRST_STEP, _MIN_STEP_FACTOR = 5.0, 0.4
"""A weight is multiplied by its relative cost to this power. Cost falls with about the weight's 6th root."""
_TOLERANCE = 0.01
_MAX_CORRECTION = 30.0
"""A language whose every word is whole already gets no cheaper, and must not starve the others."""
_PARALLEL_FIX = 'Give rows of {"id", "lang", "text"} in which translations share an id, or use `equal`.'


class LanguageWeights(NamedTuple):
    weights: dict[str, float]
    """An occurrence in each language has this weight. A language that is not listed has the weight 1."""
    warnings: list[str]


def balance_languages(
    spec: ResolvedSpec, texts: Sequence[TrainingText], parallel: Corpus | None, train: Train
) -> LanguageWeights:
    """Weigh the languages as `spec.balance` asks. Only `parity` calls `train`, once in each round."""
    if spec.balance == "none":
        return LanguageWeights({}, [])
    weights, warnings = _equal_weights(texts)
    if not weights:
        alone = f"`balance` {spec.balance} changed nothing: no second language has enough text."
        return LanguageWeights({}, [] if spec.balance == "auto" else [alone, *warnings])
    if parallel is None or spec.balance == "equal":
        return LanguageWeights(weights, warnings)
    sentences = [it for it in complete_sentences(parallel, _CALIBRATION_BYTES) if it.language in weights]
    per_language = Counter(sentence.language for sentence in sentences)
    if len(per_language) < 2 or min(per_language.values()) < _MIN_SENTENCES:
        fault = f"`parallel` lacks {_MIN_SENTENCES} sentences in two or more of the corpus's languages."
        if spec.balance == "parity":
            raise SpecError(fault, _PARALLEL_FIX)
        return LanguageWeights(weights, [*warnings, f"{fault} `balance` equal was used. {_PARALLEL_FIX}"])
    if absent := sorted(weights.keys() - per_language):
        warnings.append(f"`parallel` lacks these languages, which keep an equal share: {_listed(absent)}.")
    return LanguageWeights(_parity_weights(weights, sentences, train), warnings)


def _equal_weights(texts: Sequence[TrainingText]) -> LanguageWeights:
    """Lift each language to the size of the largest, as far as its amount of text warrants."""
    documents: Counter[str] = Counter()
    for text in texts:
        documents.update({code: size.documents for code, size in text.corpus.summary.languages.items()})
    if len(documents.keys() - {UNKNOWN_LANGUAGE}) < 2:
        return LanguageWeights({}, [])
    sizes = _language_sizes(texts)
    largest = max(sizes, key=sizes.__getitem__, default=UNKNOWN_LANGUAGE)
    weights, short = {}, []
    for code, size in sizes.items():
        by_size = size / min(_ENOUGH_OF_LARGEST * sizes[largest], _ENOUGH_BITS)
        by_documents = max(documents[code] - _STRAY_DOCUMENTS, 0) / (_ENOUGH_DOCUMENTS - _STRAY_DOCUMENTS)
        if documents[code] >= documents[largest]:
            by_documents = 1.0
        # The share is squared, so that a little text earns almost nothing.
        share = (min(by_size, 1.0) * min(by_documents, 1.0)) ** 2
        if share >= _STRAY_SHARE:
            weights[code] = _rounded(max(share * sizes[largest] / size, 1.0))
        if share < 0.5 and size < 0.5 * sizes[largest]:
            short.append(code)
    warning = (
        f"These languages have too little text for an equal share of the vocabulary: {_listed(short)}. "
        "If they matter, add documents in them."
    )
    return LanguageWeights(weights if len(weights) > 1 else {}, [warning] if short else [])


def _language_sizes(texts: Sequence[TrainingText]) -> dict[str, float]:
    """Measure each language relative to its main corpus's weight, so that balancing keeps that weight."""
    parts: dict[str, list[tuple[float, float]]] = {}
    for text in texts:
        for code, bits in _bits_by_language(text.counts).items():
            parts.setdefault(code, []).append((bits * text.weight, text.weight))
    parts.pop(UNKNOWN_LANGUAGE, None)
    return {code: sum(bits for bits, _ in own) / max(own)[1] for code, own in sorted(parts.items())}


def _bits_by_language(counts: WordCounts) -> dict[str, float]:
    """Measure each language's text in bits, from the entropy of its characters.

    Counting bytes would make Tamil look three times too large, and characters Chinese three times too small.
    """
    bounds, bits = np.searchsorted(counts.language, np.arange(len(counts.languages) + 1)), {}
    for code, (first, last) in zip(counts.languages, pairwise(bounds), strict=True):
        if last > first:
            own = counts.take(np.arange(first, last))
            points, offsets = own.characters()
            uses = np.bincount(points, np.repeat(own.occurrences, np.diff(offsets)))
            uses = uses[uses > 0]
            bits[code] = max(float(uses @ np.log2(uses.sum() / uses)), float(uses.sum()))
    return bits


def _parity_weights(
    equal: Mapping[str, float], sentences: Sequence[Document], train: Train
) -> dict[str, float]:
    """Train, count each language's tokens, give the expensive languages more weight, and repeat."""
    codes = sorted({sentence.language for sentence in sentences})
    language_of = np.searchsorted(codes, [sentence.language for sentence in sentences])
    texts = [sentence.text for sentence in sentences]

    def corrected(factors: F64) -> dict[str, float]:
        changed = {code: _rounded(equal[code] * it) for code, it in zip(codes, factors.tolist(), strict=True)}
        return {**equal, **changed}

    factors, steps, last = np.ones(len(codes)), np.full(len(codes), _FIRST_STEP), np.zeros(len(codes))
    best, best_spread = factors, np.inf
    for _ in range(CALIBRATION_ROUNDS):
        encodings = train(corrected(factors)).encode_batch_fast(texts, add_special_tokens=False)
        costs = np.log(np.bincount(language_of, list(map(len, encodings))) + 1.0)
        excess, tried = costs - costs.mean(), factors
        # A language that went from too expensive to too cheap, or back, aims between its last two weights.
        overshot = excess * last < 0
        steps[overshot] *= np.maximum(last[overshot] / (last - excess)[overshot], _MIN_STEP_FACTOR)
        factors = np.clip(tried * np.exp(steps * excess), 1 / _MAX_CORRECTION, _MAX_CORRECTION)
        last = excess
        if has_improved := excess.std() < best_spread:
            best, best_spread = tried, excess.std()
        if np.abs(excess).max() < _TOLERANCE:
            return corrected(tried)
    return corrected(factors if has_improved else best)


def _rounded(weight: float) -> float:
    """Round to three digits. A logarithm's last bits differ between machines, and the vocabulary must not."""
    return float(f"{weight:.3g}")


def _listed(codes: Sequence[str], limit: int = 20) -> str:
    return ", ".join(codes[:limit]) + (f" and {len(codes) - limit} more" if len(codes) > limit else "")
