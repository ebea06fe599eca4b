"""This module weighs the counted words by corpus, jargon and language. Every operation starts with it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import count

from tokenizers import Tokenizer

from wholeword.corpus.corpus import Corpus
from wholeword.corpus.counting.split_patterns import keeps_spaces
from wholeword.corpus.counting.word_counts import WordCounts
from wholeword.errors import SpecError
from wholeword.privacy.recognizer import GERMAN, find_german_nouns
from wholeword.progress import Progress, part_of
from wholeword.spec import ResolvedSpec
from wholeword.training.text import TrainingText
from wholeword.training.weighting.balance import CALIBRATION_ROUNDS, LanguageWeights, balance_languages
from wholeword.training.weighting.focus import German, mark_jargon
from wholeword.training.weighting.weights import WeightedWords, blend


def weigh_words(
    spec: ResolvedSpec,
    texts: Sequence[TrainingText],
    counts: Sequence[WordCounts],
    reference: Tokenizer | None,
    parallel: Corpus | None,
    train_draft: Callable[[WeightedWords, Progress], Tokenizer],
    progress: Progress,
) -> tuple[WeightedWords, LanguageWeights, Progress]:
    """Return the weighted words, the languages' weights, and the progress callback for the final training.

    `counts` has the words of each text. Only `parity` calls `train_draft`, a few times.
    """
    progress("training", 0.0)
    parts = [(own, text.weight) for own, text in zip(counts, texts, strict=True)]
    words = blend(parts, {}, spec.min_documents)
    if not len(words.counts):
        raise SpecError(
            f"No word of the corpus occurs in {spec.min_documents} or more documents, special tokens aside.",
            "Add text, or lower `min_documents`.",
        )
    if spec.focus:
        corpora = [] if spec.lowercase else [(text.corpus, text.threshold) for text in texts]
        nouns = find_german_nouns(corpora, lambda *_: progress("training", 0.0))
        german = None
        if nouns:
            german = German(nouns, 1 - blend(parts, {GERMAN: 0.0}, spec.min_documents).scale / words.scale)
        words = mark_jargon(words, reference, keeps_spaces(spec.split_pattern), german)

    def reweighted(weights: Mapping[str, float]) -> WeightedWords:
        return replace(words, scale=blend(parts, weights, spec.min_documents).scale) if weights else words

    drafts = CALIBRATION_ROUNDS if parallel and spec.balance not in ("none", "equal") else 0
    steps = (part_of(progress, index, drafts + 1) for index in count())
    balance = balance_languages(spec, texts, parallel, lambda it: train_draft(reweighted(it), next(steps)))
    return reweighted(balance.weights), balance, next(steps)
