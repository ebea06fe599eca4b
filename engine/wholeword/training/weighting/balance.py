"""The weight of each language in training: `equal` by how much text it has, `parity` by what it costs."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from tokenizers import Tokenizer

from wholeword.corpus.corpus import Corpus
from wholeword.corpus.counting.word_counts import WordCounts
from wholeword.corpus.parallel import complete_sentences
from wholeword.corpus.shards import UNKNOWN_LANGUAGE, Document
from wholeword.errors import SpecError
from wholeword.native.kernels import F64
from wholeword.spec import ResolvedSpec
from wholeword.training.text import TrainingText

Train = Callable[[Mapping[str, float]], Tokenizer]
"""From the languages' weights to a tokenizer trained with them."""

# A language earns a full share with this much text: a part of the largest language's, or about 4 MB.
_ENOUGH_OF_THE_LARGEST, _ENOUGH_BITS = 0.005, 20e6
_STRAY_DOCUMENTS, _ENOUGH_DOCUMENTS = 2, 10
_STRAY_SHARE = 0.02

_CALIBRATION_BYTES = 3 << 20
_FEWEST_SENTENCES = 10
CALIBRATION_ROUNDS = 5
_FIRST_STEP, _MOST_DAMPING = 5.0, 0.4
"""The power of its relative cost by which a language's weight grows. Cost falls with about its sixth root."""
_EVEN_ENOUGH = 0.01
_MOST_CORRECTION = 30.0
"""A language whose every word is whole already gets no cheaper, and must not starve the others."""
_PARALLEL_FIX = 'Give rows of {"id", "lang", "text"} in which translations share an id, or use `equal`.'


class Balanced(NamedTuple):
    weights: dict[str, float]
    """What an occurrence in each language counts for. One that is not listed has the weight 1."""
    warnings: list[str]


def balance_languages(
    spec: ResolvedSpec,
    texts: Sequence[TrainingText],
    parallel: Corpus | None,
    train: Train,
) -> Balanced:
    """`train` is called a few times, and only for `parity`."""
    if spec.balance == "none":
        return Balanced({}, [])
    weights, warnings = _equal_weights(texts)
    if not weights:
        alone = f"`balance` {spec.balance} changed nothing: no second language has enough text."
        return Balanced({}, [] if spec.balance in (None, "auto") else [alone, *warnings])
    if parallel is None or spec.balance == "equal":
        return Balanced(weights, warnings)
    sentences = [it for it in complete_sentences(parallel, _CALIBRATION_BYTES) if it.language in weights]
    per_language = Counter(sentence.language for sentence in sentences)
    if len(per_language) < 2 or min(per_language.values()) < _FEWEST_SENTENCES:
        fault = f"`parallel` lacks {_FEWEST_SENTENCES} sentences in two or more of the corpus's languages."
        if spec.balance == "parity":
            raise SpecError(fault, _PARALLEL_FIX)
        return Balanced(weights, [*warnings, f"{fault} `balance` equal was used. {_PARALLEL_FIX}"])
    if absent := sorted(weights.keys() - per_language):
        warnings.append(f"`parallel` lacks these languages, which keep an equal share: {_listed(absent)}.")
    return Balanced(_parity_weights(weights, sentences, train), warnings)


def calibration_rounds(spec: ResolvedSpec, parallel: Corpus | None) -> int:
    """The most times that `balance_languages` will train."""
    return CALIBRATION_ROUNDS if parallel and spec.balance not in ("none", "equal") else 0


def _equal_weights(texts: Sequence[TrainingText]) -> Balanced:
    """Lift each language to the size of the largest, as far as its amount of text warrants."""
    documents: Counter[str] = Counter()
    for text in texts:
        documents.update({code: size.documents for code, size in text.corpus.summary.languages.items()})
    if len(documents.keys() - {UNKNOWN_LANGUAGE}) < 2:
        return Balanced({}, [])
    sizes = _language_sizes(texts)
    largest = max(sizes, key=sizes.__getitem__, default=UNKNOWN_LANGUAGE)
    weights, short = {}, []
    for code, size in sizes.items():
        by_size = size / min(_ENOUGH_OF_THE_LARGEST * sizes[largest], _ENOUGH_BITS)
        by_documents = max(documents[code] - _STRAY_DOCUMENTS, 0) / (_ENOUGH_DOCUMENTS - _STRAY_DOCUMENTS)
        if documents[code] >= documents[largest]:
            by_documents = 1.0
        # Squared, so that a little text earns next to nothing.
        share = (min(by_size, 1.0) * min(by_documents, 1.0)) ** 2
        if share >= _STRAY_SHARE:
            weights[code] = _rounded(max(share * sizes[largest] / size, 1.0))
        if share < 0.5 and size < 0.5 * sizes[largest]:
            short.append(code)
    warning = (
        f"These languages have too little text for an equal share of the vocabulary: {_listed(short)}. "
        "If they matter, add documents in them."
    )
    return Balanced(weights if len(weights) > 1 else {}, [warning] if short else [])


def _language_sizes(texts: Sequence[TrainingText]) -> dict[str, float]:
    """Relative to the weight of a language's main corpus, so that balancing does not undo that weight."""
    parts: dict[str, list[tuple[float, float]]] = {}
    for text in texts:
        for code, bits in _information(text.counts).items():
            parts.setdefault(code, []).append((bits * text.weight, text.weight))
    parts.pop(UNKNOWN_LANGUAGE, None)
    return {code: sum(bits for bits, _ in own) / max(own)[1] for code, own in sorted(parts.items())}


def _information(counts: WordCounts) -> dict[str, float]:
    """Each language's text in bits, given how often it uses each character.

    Bytes would take Tamil for thrice the content that it is, and characters Chinese for a third.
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
    """Train, see what the sentences cost in each language, give the dear ones more weight, and repeat."""
    codes = sorted({sentence.language for sentence in sentences})
    language_of = np.searchsorted(codes, [sentence.language for sentence in sentences])
    texts = [sentence.text for sentence in sentences]

    def corrected(factors: F64) -> dict[str, float]:
        changed = {code: _rounded(equal[code] * it) for code, it in zip(codes, factors.tolist(), strict=True)}
        return {**equal, **changed}

    factors, steps, last = np.ones(len(codes)), np.full(len(codes), _FIRST_STEP), np.zeros(len(codes))
    best, least_spread = factors, np.inf
    for _ in range(CALIBRATION_ROUNDS):
        encodings = train(corrected(factors)).encode_batch_fast(texts, add_special_tokens=False)
        costs = np.log(np.bincount(language_of, list(map(len, encodings))) + 1.0)
        excess, tried = costs - costs.mean(), factors
        # A language that went from too dear to too cheap, or back, is aimed between its last two weights.
        overshot = excess * last < 0
        steps[overshot] *= np.maximum(last[overshot] / (last - excess)[overshot], _MOST_DAMPING)
        factors, last = (
            np.clip(tried * np.exp(steps * excess), 1 / _MOST_CORRECTION, _MOST_CORRECTION),
            excess,
        )
        if has_improved := excess.std() < least_spread:
            best, least_spread = tried, excess.std()
        if np.abs(excess).max() < _EVEN_ENOUGH:
            return corrected(tried)
    return corrected(factors if has_improved else best)


def _rounded(weight: float) -> float:
    """Logarithms differ in their last bits between machines, and the vocabulary must not."""
    return float(f"{weight:.3g}")


def _listed(codes: Sequence[str], most: int = 20) -> str:
    return ", ".join(codes[:most]) + (f" and {len(codes) - most} more" if len(codes) > most else "")
