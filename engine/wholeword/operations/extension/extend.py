"""A base tokenizer and corpora in, the same tokenizer with more entries out."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import count as count_up
from typing import cast

from tokenizers import Tokenizer

from wholeword.corpus.counting.count import CountPlan
from wholeword.corpus.counting.word_counts import WordCounts
from wholeword.corpus.glossary import Glossary
from wholeword.errors import SpecError
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.formats.untrusted.isolation import library_faults
from wholeword.operations.counting import count_corpora
from wholeword.operations.extension.base import Base
from wholeword.operations.extension.characters import missing_characters
from wholeword.operations.extension.growing import Addition, grow, next_id
from wholeword.operations.extension.inputs import Lesson
from wholeword.operations.extension.learning import Learned, learn_bpe, learn_entries
from wholeword.operations.extension.segments import ModelWords, segment
from wholeword.operations.extension.terms import TermWords, still_cut, term_words
from wholeword.operations.operation import OperationInputs, Trained
from wholeword.progress import Progress, part_of
from wholeword.spec import ResolvedSpec, Spec, with_defaults
from wholeword.training.glossary.surface_forms import find_spellings, rank_forms
from wholeword.training.text import TrainingText
from wholeword.training.vocabulary import Merge, MergeList, Vocabulary
from wholeword.training.weighting.balance import Balanced, balance_languages, calibration_rounds
from wholeword.training.weighting.focus import token_allowance, with_focus
from wholeword.training.weighting.weights import WeightedWords, blend


def extend_tokenizer(
    tokenizer: LoadedTokenizer, filled: Spec, inputs: OperationInputs, progress: Progress
) -> Trained:
    base, glossary, parallel = Base(tokenizer), inputs.glossary, inputs.parallel
    reference = inputs.focus_reference.tokenizer if inputs.focus_reference else None
    recorded, spec = _resolve(filled, base)
    plan = CountPlan(
        spec.split_pattern, special_tokens=base.special_tokens, max_distinct_words=spec.max_distinct_words
    )
    texts = count_corpora(filled, inputs, plan, progress, base.as_counted)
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
        recorded,
        spec,
        extended,
        _vocabulary(base, extended, additions, reasons, spec, balanced),
        texts,
        lambda size: grow(tokenizer, additions[: max(0, size - tokenizer.tokenizer.get_vocab_size())]),
    )


def _terms(
    base: Base,
    spec: ResolvedSpec,
    texts: Sequence[TrainingText],
    glossary: Glossary | None,
    progress: Progress,
) -> TermWords:
    if not (glossary and spec.glossary_share):
        return TermWords([], {})
    found = find_spellings(glossary, [(text.corpus, text.threshold) for text in texts], progress)
    return term_words(base, rank_forms(glossary, found, spec, bool(base.space)))


def _words(
    base: Base, parts: Sequence[tuple[WordCounts, float]], spec: ResolvedSpec, reference: Tokenizer | None
) -> WeightedWords:
    words = blend(parts, {}, spec.min_documents)
    if not len(words.counts):
        raise SpecError(
            f"No word of the corpus occurs in {spec.min_documents} or more documents, special tokens aside.",
            "Add text, or lower `min_documents`.",
        )
    return with_focus(words, reference, bool(base.space)) if spec.focus else words


def _resolve(filled: Spec, base: Base) -> tuple[Spec, ResolvedSpec]:
    """Return the spec to record and the spec to train by, with what the base decides."""
    algorithm = base.layout.algorithm
    if filled.algorithm not in (None, algorithm):
        raise SpecError(
            f"{base.tokenizer.name} is {algorithm}, and cannot be extended as {filled.algorithm}.",
            "Leave out `algorithm`.",
        )
    recorded = with_defaults(filled, algorithm=algorithm, merge_rule="frequency")
    # The base's own normaliser, special tokens and alphabet stay, so training adds none of these.
    return recorded, ResolvedSpec.of(
        recorded,
        vocab_size=next_id(base.tokenizer) + cast(int, filled.new_tokens),
        split_pattern=base.split_pattern,
        normalization="none",
        special_tokens=[],
        character_coverage=1.0,
        byte_fallback=base.layout.byte_fallback,
        word_entries=False,
    )


def _learn(
    base: Base, counted: WeightedWords, terms: TermWords, spec: ResolvedSpec, progress: Progress
) -> Learned:
    tokenizer, room, words = base.tokenizer, spec.new_tokens, ModelWords.of(base, counted)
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
    spec: ResolvedSpec,
    balanced: Balanced,
) -> Vocabulary:
    layout, fixed = extended.layout, next_id(base.tokenizer)
    by_id = {index: entry for entry, index in layout.vocab.items()}
    old_merges = [Merge(*pair, layout.joined(*pair), 0, 0.0) for pair in base.layout.merges]
    warnings = list(balanced.warnings)
    if len(additions) < spec.new_tokens:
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
