"""A base tokenizer and corpora in, the same tokenizer with more entries out."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import count as count_up

from tokenizers import Tokenizer

from wholeword.corpus.corpus import Corpus
from wholeword.corpus.counting.count import Count, CountPlan, count_corpus
from wholeword.corpus.counting.word_counts import WordCounts
from wholeword.corpus.glossary import Glossary
from wholeword.errors import SpecError
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.formats.untrusted.isolation import library_faults
from wholeword.operations.extension.base import Base
from wholeword.operations.extension.characters import missing_characters
from wholeword.operations.extension.growing import Addition, grow, next_id
from wholeword.operations.extension.inputs import Lesson
from wholeword.operations.extension.learning import Learned, learn_bpe, learn_entries
from wholeword.operations.extension.segments import ModelWords, segment
from wholeword.operations.extension.terms import TermWords, still_cut, term_words
from wholeword.operations.operation import Trained
from wholeword.progress import Progress, part_of, silent
from wholeword.spec import Spec
from wholeword.training.glossary.surface_forms import find_spellings, rank_forms
from wholeword.training.text import TrainingText
from wholeword.training.vocabulary import Merge, MergeList, Vocabulary
from wholeword.training.weighting.balance import Balanced, balance_languages, calibration_rounds
from wholeword.training.weighting.focus import token_allowance, with_focus
from wholeword.training.weighting.weights import WeightedWords, blend


def extend_tokenizer(
    tokenizer: LoadedTokenizer,
    spec: Spec,
    corpora: Sequence[tuple[Corpus, float, int]],
    glossary: Glossary | None = None,
    reference: Tokenizer | None = None,
    parallel: Corpus | None = None,
    *,
    count: Count = count_corpus,
    progress: Progress = silent,
) -> Trained:
    """`spec` has its defaults filled in. Each corpus comes with its weight and its holdout threshold."""
    base = Base(tokenizer)
    spec = _fitted(spec, base)
    texts = [
        _count(base, spec, corpus, weight, threshold, count, part_of(progress, index, len(corpora)))
        for index, (corpus, weight, threshold) in enumerate(corpora)
    ]
    terms = _terms(base, spec, texts, glossary, progress)
    progress("training", 0.0)
    parts = [(text.counts, text.weight) for text in texts]
    words = _words(base, parts, spec, reference)
    rounds, all_rounds = count_up(), 1 + calibration_rounds(spec, parallel)

    def learn(weights: Mapping[str, float]) -> Learned:
        scale = blend(parts, weights, spec.min_documents).scale if weights else words.scale
        step = part_of(progress, next(rounds), all_rounds)
        return _learn(base, replace(words, scale=scale), terms, spec, step)

    balanced = balance_languages(spec, texts, parallel, lambda it: grow(tokenizer, learn(it)[0]).tokenizer)
    additions, reasons = learn(balanced.weights)
    extended = base.grown(additions)
    reasons = still_cut(extended, terms.forms) | reasons | terms.reasons
    return Trained(
        spec,
        extended,
        _vocabulary(base, extended, additions, reasons, spec, balanced),
        texts,
        lambda size: grow(tokenizer, additions[: max(0, size - tokenizer.tokenizer.get_vocab_size())]),
    )


def _terms(
    base: Base, spec: Spec, texts: Sequence[TrainingText], glossary: Glossary | None, progress: Progress
) -> TermWords:
    if not (glossary and spec.glossary_share):
        return TermWords([], {})
    found = find_spellings(glossary, [(text.corpus, text.threshold) for text in texts], progress)
    return term_words(base, rank_forms(glossary, found, spec, bool(base.space)))


def _words(
    base: Base, parts: Sequence[tuple[WordCounts, float]], spec: Spec, reference: Tokenizer | None
) -> WeightedWords:
    words = blend(parts, {}, spec.min_documents)
    if not len(words.counts):
        raise SpecError(
            f"No word of the corpus occurs in {spec.min_documents} or more documents, special tokens aside.",
            "Add text, or lower `min_documents`.",
        )
    return with_focus(words, reference, bool(base.space)) if spec.focus else words


def _fitted(spec: Spec, base: Base) -> Spec:
    if spec.algorithm not in (None, base.layout.algorithm):
        raise SpecError(
            f"{base.tokenizer.name} is {base.layout.algorithm}, and cannot be extended as {spec.algorithm}.",
            "Leave out `algorithm`.",
        )
    return spec.model_copy(
        update={"algorithm": base.layout.algorithm, "merge_rule": spec.merge_rule or "frequency"}
    )


def _count(
    base: Base, spec: Spec, corpus: Corpus, weight: float, threshold: int, count: Count, progress: Progress
) -> TrainingText:
    plan = CountPlan(
        base.split_pattern,
        special_tokens=base.special_tokens,
        holdout_threshold=threshold,
        max_distinct_words=spec.max_distinct_words,
    )
    counted = base.as_counted(corpus)
    # The caller's `count` may cache by corpus, or read the stored shards, so it gets no altered text.
    counts = (count if counted is corpus else count_corpus)(counted, plan, progress)
    return TrainingText(counted, weight, threshold, counts)


def _learn(base: Base, counted: WeightedWords, terms: TermWords, spec: Spec, progress: Progress) -> Learned:
    tokenizer, room, words = base.tokenizer, spec.new_tokens or 0, ModelWords.of(base, counted)
    with library_faults(f"{tokenizer.name} fails on the corpus"):
        segments = segment(tokenizer, words.words, part_of(progress, 0, 2))
    needed = [form.text for form in terms.forms]
    characters = missing_characters(tokenizer, words, segments, needed)[: (room + 1) // 2]
    if characters:
        tokenizer = grow(tokenizer, characters)
        segments = segment(tokenizer, words.words)
    allowance = token_allowance(spec.focus, counted)
    lesson = Lesson(
        words, terms.forms, spec, room - len(characters), int(room * spec.glossary_share), allowance
    )
    learn = learn_bpe if base.layout.kind == "BPE" else learn_entries
    learned, reasons = learn(tokenizer, segments, lesson, part_of(progress, 1, 2))
    return characters + learned, reasons


def _vocabulary(
    base: Base,
    extended: LoadedTokenizer,
    additions: list[Addition],
    reasons: dict[str, str],
    spec: Spec,
    balanced: Balanced,
) -> Vocabulary:
    layout, fixed = extended.layout, next_id(base.tokenizer)
    by_id = {index: entry for entry, index in layout.vocab.items()}
    old_merges = [Merge(*pair, layout.joined(*pair), 0, 0.0) for pair in base.layout.merges]
    warnings = list(balanced.warnings)
    if len(additions) < (spec.new_tokens or 0):
        warnings.append(
            f"{len(additions):,} of the {spec.new_tokens:,} entries asked for were added, because "
            "the text holds no more that it would use. Add text, or ask for fewer."
        )
    if reasons:
        warnings.append(
            f"{len(reasons):,} glossary terms are not one token in one or more of their spellings. "
            "The term table gives the reason for each."
        )
    return Vocabulary(
        entries=[by_id.get(index, "") for index in range(fixed + len(additions))],
        fixed=fixed,
        merges=MergeList.of([*old_merges, *(addition.merge for addition in additions if addition.merge)]),
        scores=[score for _, score in layout.model["vocab"]] if layout.kind == "Unigram" else None,
        terms=[it.entry.replace(base.space or " ", " ") for it in additions if it.is_term],
        term_reasons=reasons,
        warnings=warnings,
        language_weights=balanced.weights,
    )
