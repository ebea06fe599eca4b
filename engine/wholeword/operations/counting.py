"""This module counts the words of an operation's corpora, without the documents that are held out."""

from collections.abc import Callable
from dataclasses import replace

from wholeword.corpus.corpus import Corpus
from wholeword.corpus.counting.budget import fit_for_training, word_budget
from wholeword.corpus.counting.count import CountPlan, count_corpus
from wholeword.corpus.holdout import holdout_threshold
from wholeword.errors import LimitError
from wholeword.operations.group_counts import count_groups
from wholeword.operations.operation import OperationInputs
from wholeword.privacy.exclusions import Exclusions
from wholeword.progress import Progress, part_of
from wholeword.spec import Spec
from wholeword.training.text import TrainingText


def count_corpora(
    spec: Spec,
    inputs: OperationInputs,
    plan: CountPlan,
    progress: Progress,
    rewrite: Callable[[Corpus], Corpus] = lambda corpus: corpus,
) -> list[TrainingText]:
    """Count each corpus by `plan`, with its own holdout threshold. `rewrite` may change its text first."""
    weights = [listed.weight for listed in spec.corpora] or [1.0] * len(inputs.corpora)
    texts, exclusions = [], Exclusions(inputs.excluded)
    for index, (corpus, weight) in enumerate(zip(inputs.corpora, weights, strict=True)):
        step = part_of(progress, index, len(weights))
        step("counting", 0.0)
        threshold, rewritten = holdout_threshold(corpus, spec.holdout), rewrite(corpus)
        # The caller's `count` may use stored counts or stored shards, so it cannot count rewritten text.
        count = inputs.count if rewritten is corpus else count_corpus
        counts = count(rewritten, replace(plan, holdout_threshold=threshold), step)
        texts.append(TrainingText(rewritten, weight, threshold, exclusions.allowed(counts)))
    texts = _within_memory(texts, spec)
    if any(corpus.summary.groups for corpus in inputs.corpora):
        return count_groups(texts, plan, spec.min_documents, progress)
    return texts


def _within_memory(texts: list[TrainingText], spec: Spec) -> list[TrainingText]:
    budget, by_character = word_budget(spec.max_memory_bytes), spec.algorithm != "bpe"
    fitted = fit_for_training([text.counts for text in texts], budget, by_character)
    if not any(map(len, fitted)) and any(counts.dropped_words for counts in fitted):
        raise LimitError(
            "Every word of the text is too long for `max_memory_bytes`.",
            "Raise it, or break the text up with spaces or line breaks.",
        )
    return [replace(text, counts=counts) for text, counts in zip(texts, fitted, strict=True)]
