"""This module extends a base tokenizer with the entries that the corpora and the glossary need most."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import cast

from tokenizers import Tokenizer

from wholeword.corpus.counting.count import CountPlan
from wholeword.errors import SpecError
from wholeword.formats.exports.converter_probe import is_recognized
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.formats.parsed import Step
from wholeword.formats.untrusted.isolation import library_faults
from wholeword.operations.bases.growing import Addition, grow, next_id
from wholeword.operations.bases.segments import segment
from wholeword.operations.bases.special_tokens import with_special_tokens
from wholeword.operations.counting import count_corpora
from wholeword.operations.extension.base import Base
from wholeword.operations.extension.characters import missing_characters, rows_with_characters
from wholeword.operations.extension.inputs import ExtensionInputs
from wholeword.operations.extension.learning import Learned, learn_bpe, learn_entries
from wholeword.operations.extension.model_words import ModelWords
from wholeword.operations.extension.phrase_split import PhraseSplit
from wholeword.operations.extension.phrases import PhraseText
from wholeword.operations.extension.reserved import Reserved
from wholeword.operations.extension.terms import term_words, terms_still_split
from wholeword.operations.operation import OperationInputs, SharedSteps, Trained, with_algorithm_of
from wholeword.progress import Progress, part_of
from wholeword.spec import ResolvedSpec, Spec, with_defaults
from wholeword.training.glossary.surface_forms import TermForm, find_term_forms
from wholeword.training.vocabulary import Merge, MergeList, Vocabulary
from wholeword.training.weighting.balance import LanguageWeights
from wholeword.training.weighting.focus import focus_token_budget
from wholeword.training.weighting.weigh import weigh_words
from wholeword.training.weighting.weights import WeightedWords

_PHRASES_NEED_TRAINING = (
    "{:,} of the new entries are phrases. A model learns those less easily than words: adapt it with "
    "`--train-on` and `--light-training`, read the checks, and plan for further training."
)
_NO_PHRASES = (
    "No phrase was added: words saved more, or the text repeats no run of words with spaces between them. "
    "Raise `phrases` or `new_tokens`, or lower `focus`."
)


def extend_tokenizer(
    given: LoadedTokenizer, filled: Spec, inputs: OperationInputs, progress: Progress
) -> Trained:
    # 1. Prepare the base. Its new special tokens come first, so that counting leaves them out.
    tokenizer = with_special_tokens(given, filled.special_tokens or [])
    split = PhraseSplit.of(tokenizer) if filled.phrases else None
    base = split.base if split else Base(tokenizer)
    recorded, spec = _resolve(filled, base, next_id(tokenizer) - next_id(given))
    spec = inputs.restrict(spec)
    phrase_budget = int(round(spec.phrases * cast(int, filled.new_tokens), 6))

    # 2. Count the corpora, with the split pattern that is closest to the base's.
    plan = CountPlan(
        spec.split_pattern,
        special_tokens=base.special_tokens,
        max_distinct_words=spec.max_distinct_words,
        max_memory_bytes=spec.max_memory_bytes,
    )
    once, key = inputs.shared.once, base.tokenizer.sha256
    texts = once((key, "texts"), lambda: count_corpora(filled, inputs, plan, progress, base.as_counted))

    # 3. Turn the glossary's terms into words that the base's model sees.
    found = once((key, "forms"), lambda: find_term_forms(inputs.glossary, texts, spec, progress))
    forms, split_reasons = term_words(base, found, split, phrase_budget)

    # 4. Weigh each word by its corpus, by its language, and by whether it is jargon.
    def train_draft(words: WeightedWords, step: Progress) -> Tokenizer:
        draft, _ = _learn(base, words, forms, None, spec, Reserved(), SharedSteps(), step)
        return grow(base.tokenizer, draft).tokenizer

    counts = [text.counts for text in texts]
    reference = inputs.focus_reference.tokenizer if inputs.focus_reference else None
    words, balance, step = once(
        (key, "weights"),
        lambda: weigh_words(spec, texts, counts, reference, inputs.parallel, train_draft, progress),
    )

    # 5. Learn the new entries, and append them.
    def parts(additions: list[Addition]) -> dict[str, Step]:
        return split.parts_of_the_file(additions, {form.text for form in forms}) if split else {}

    text = None
    if split:
        read = partial(
            PhraseText.read, split, words.counts, texts, spec, balance.weights, phrase_budget, step
        )
        text = replace(once((key, "runs"), read), budget=phrase_budget)
    learn = partial(_learn, base, words, forms, text, spec)
    additions, reasons = learn(Reserved(), inputs.shared, step)
    extended, warnings = base.grown(additions, **parts(additions)), list(balance.warnings)

    # 6. If llama.cpp's converter knew the base and no longer does, learn again without the entries to blame.
    if is_recognized(base.tokenizer) and not is_recognized(extended):
        reserved = Reserved.of(base.tokenizer)
        warnings += _lost_characters(base, additions, reserved)
        additions, reasons = learn(reserved, inputs.shared, lambda it, _: step(it, 1.0))
        extended = base.grown(additions, **parts(additions))

    # 7. Check which terms are whole, and say what the phrases ask of the model.
    reasons = terms_still_split(extended, forms) | reasons | split_reasons
    if split:
        phrases = sum(split.is_phrase(addition.entry) for addition in additions)
        warnings.append(_PHRASES_NEED_TRAINING.format(phrases) if phrases else _NO_PHRASES)

    def smaller(size: int) -> LoadedTokenizer:
        first = additions[: max(0, size - base.tokenizer.tokenizer.get_vocab_size())]
        return grow(base.tokenizer, first, **parts(first))

    if len(additions) < spec.new_tokens:
        remedy = "Keep the words that were dropped" if words.counts.dropped_words else "Add text"
        warnings.append(
            f"{len(additions):,} of the {spec.new_tokens:,} entries asked for were added, because "
            f"the text holds no more that it would use. {remedy}, or ask for fewer."
        )
    vocabulary = _vocabulary(base, extended, additions, reasons, spec, balance, warnings)
    return Trained(recorded, spec, extended, vocabulary, texts, smaller)


def _resolve(filled: Spec, base: Base, special: int) -> tuple[Spec, ResolvedSpec]:
    """Return the spec to record and the spec to train by. `special` counts the new special tokens."""
    new_tokens = cast(int, filled.new_tokens) - special
    if new_tokens < 0:
        raise SpecError(
            f"`new_tokens` is {filled.new_tokens:,}, and includes the {special:,} new special tokens.",
            f"Set it to {special:,} or more.",
        )
    recorded = with_defaults(with_algorithm_of(base.tokenizer, filled), merge_rule="frequency")
    # The base's own normaliser and alphabet stay, so training adds neither.
    return recorded, ResolvedSpec.of(
        recorded.model_copy(update={"new_tokens": new_tokens, "special_tokens": base.special_tokens}),
        vocab_size=next_id(base.tokenizer) + new_tokens,
        split_pattern=base.split_pattern,
        normalization="none",
        character_coverage=1.0,
        byte_fallback=base.layout.byte_fallback,
        word_entries=False,
    )


def _learn(
    base: Base,
    counted: WeightedWords,
    forms: Sequence[TermForm],
    text: PhraseText | None,
    spec: ResolvedSpec,
    reserved: Reserved,
    shared: SharedSteps,
    progress: Progress,
) -> Learned:
    """Add the characters that the base lacks, in at most half the entries, and then learn longer ones."""
    tokenizer, key = base.tokenizer, base.tokenizer.sha256
    words = shared.once((key, "words"), lambda: ModelWords.of(base, counted))
    with library_faults(f"{tokenizer.name} fails on the corpus"):
        segments = shared.once(
            (key, "segments"), partial(segment, tokenizer, words.words, part_of(progress, 0, 2))
        )
    missing = missing_characters(tokenizer, words, segments, [form.text for form in forms])
    characters = [it for it in missing if it.entry not in reserved.entries][: (spec.new_tokens + 1) // 2]
    if characters:
        tokenizer = grow(tokenizer, characters)
        segments = segments.again(tokenizer, words.words, rows_with_characters(tokenizer, words, characters))
    budget = spec.new_tokens - len(characters)
    term_budget = min(budget, int(spec.new_tokens * spec.glossary_share))
    token_budget, step = focus_token_budget(spec.focus, counted), part_of(progress, 1, 2)
    inputs = ExtensionInputs(
        spec, tokenizer, words, segments, forms, budget, term_budget, token_budget, reserved, step
    )
    learned, reasons = learn_bpe(inputs, text) if base.layout.kind == "BPE" else learn_entries(inputs)
    return characters + learned, reasons


def _lost_characters(base: Base, wanted: list[Addition], reserved: Reserved) -> list[str]:
    """Warn of characters that stay unknown. Other reserved entries cost tokens, but lose no text."""
    lost = [it.entry for it in wanted if it.entry in reserved.entries and len(it.entry) == 1]
    if not lost or base.layout.byte_fallback:
        return []
    return [
        f"Words that start with {', '.join(lost)} stay unknown tokens, because with an entry for these "
        "llama.cpp's converter would not recognise the tokenizer. To keep them, extend a multilingual base."
    ]


def _vocabulary(
    base: Base,
    extended: LoadedTokenizer,
    additions: list[Addition],
    reasons: dict[str, str],
    spec: ResolvedSpec,
    balance: LanguageWeights,
    warnings: list[str],
) -> Vocabulary:
    layout, fixed = extended.layout, next_id(base.tokenizer)
    by_id = {index: entry for entry, index in layout.vocab.items()}
    old_merges = [Merge(*pair, layout.joined(*pair), 0, 0.0) for pair in base.layout.merges]
    return Vocabulary(
        entries=[by_id.get(index, "") for index in range(fixed + len(additions))],
        fixed=fixed,
        merges=MergeList.of([*old_merges, *(addition.merge for addition in additions if addition.merge)]),
        scores=[score for _, score in layout.model["vocab"]] if layout.kind == "Unigram" else None,
        terms=[it.entry.replace(base.space or " ", " ") for it in additions if it.is_term],
        term_reasons=reasons,
        warnings=warnings,
        language_weights=balance.weights,
    )
