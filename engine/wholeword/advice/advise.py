"""This module runs a request for advice. The library and the workers both run it."""

from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from functools import partial

from wholeword.advice.building import Builder
from wholeword.advice.commands import Source
from wholeword.advice.measuring import FEWEST_BYTES, FEWEST_DOCUMENTS, HeldOutText, Measured
from wholeword.advice.options import Fields, ModelFigures, Trial, count_trials, try_options
from wholeword.advice.result import Advice, Option
from wholeword.advice.rule import RULE, recommend
from wholeword.advice.spec import SHORTLIST, TRAINING_FIELDS, AdviceSpec
from wholeword.advice.training_needs import TRAINING_NOTE
from wholeword.corpus.corpus import Corpus
from wholeword.corpus.counting.count import Count, count_corpus
from wholeword.corpus.holdout import holdout_threshold
from wholeword.errors import FetchError, SpecError, TokenizerError
from wholeword.evaluation.names import distinct
from wholeword.evaluation.terms.lists import listed_terms
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.inputs.opener import Opener
from wholeword.inputs.references import open_general_reference
from wholeword.presets import general_reference
from wholeword.progress import Progress, Stage, silent
from wholeword.spec import NO_REFERENCE, Spec

_LARGE_HOLDOUT, _MAX_HOLDOUT = 0.2, 0.5
_ENOUGH_BYTES, _ENOUGH_DOCUMENTS = 1_500_000, 100
"""Dozens of tokenizers encode the held-out text, so it is smaller than that of a training run."""
_PHRASES_NOTE = (
    "Not every program runs phrases: llama.cpp often does not, nor `AutoTokenizer` beside a Qwen model."
)
_TOKENS_NOTE = "Fewer tokens make a model cheaper and let more text fit, but they do not make it better."


def run_advice(
    opener: Opener,
    spec: AdviceSpec,
    source: Source,
    *,
    count: Count = count_corpus,
    progress: Progress = silent,
) -> Advice:
    # 1. Open everything. The models come first, so that a wrong name shows before a large corpus is read.
    models = _open_models(opener, spec)
    common = spec.model_dump(include=TRAINING_FIELDS, exclude_defaults=True)
    common |= {"evaluate_on": [spec.general]} if spec.general else {}
    inputs = opener.training_inputs(Spec(corpora=[spec.corpus], **common))
    corpus = inputs.corpora[0]
    _check_corpus(opener, corpus, models)
    reference_name, reference = _open_reference(opener, spec, corpus)

    # 2. Hold documents out, and find their jargon. Every spec names the same share and the same reference.
    progress("training", 0.0)
    holdout, threshold = _choose_holdout(spec, corpus)
    common |= {"focus_reference": reference_name, "holdout": holdout}
    general = next(iter(inputs.evaluate_on), None)
    held_out = HeldOutText(corpus, threshold, general, inputs.glossary, reference)

    # 3. Build and measure the options of each model.
    opened = ({reference_name: reference} if reference else {}) | models
    builder = Builder(replace(inputs, open_tokenizer=opened.__getitem__), count)
    options: list[Option] = []
    notes = [f"What counts as jargon: {held_out.jargon_rule}", _TOKENS_NOTE, TRAINING_NOTE]
    for index, (model, base) in enumerate(models.items()):
        steps = _Steps(progress, index, len(models), count_trials(spec))
        trials = try_options(model, base, spec, partial(_build, builder, common, steps), notes)
        measured = list(_measure(trials, held_out))
        figures = ModelFigures(model, base, measured[0][1], spec, source, common)
        options += [figures.option(*each) for each in measured]
    progress("training", 1.0)

    # 4. Choose one.
    recommended, recommendation = recommend(options, next(iter(spec.models), None))
    notes += [_PHRASES_NOTE] if any(option.phrases for option in options) else []
    return Advice(
        recommendation=recommendation,
        recommended=recommended,
        options=options,
        rule=RULE,
        corpus=corpus.name,
        documents=held_out.documents,
        bytes=held_out.bytes,
        jargon_rule=held_out.jargon_rule,
        notes=list(dict.fromkeys(notes)),
        warnings=list(dict.fromkeys([*opener.warnings, *builder.warnings, *held_out.warnings()])),
    )


def _open_models(opener: Opener, spec: AdviceSpec) -> dict[str, LoadedTokenizer]:
    """A model that the user named must open. One of the shortlist that does not is left out."""
    if names := list(dict.fromkeys(spec.models)):
        opened = opener.tokenizers(names)
        shown = distinct([each.name for each in opened])
        return {name: replace(it, name=own) for name, it, own in zip(names, opened, shown, strict=True)}
    models = {}
    for name in SHORTLIST:
        try:
            models[name] = opener.tokenizer(name)
        except TokenizerError as error:
            opener.warnings.append(f"{name} is left out. {error.message}")
    if not models:
        raise FetchError(
            f"No model was named, and none of the shortlist could be fetched: {', '.join(SHORTLIST)}.",
            "Name your model's tokenizer in `models`.",
        )
    return models


def _check_corpus(opener: Opener, corpus: Corpus, models: dict[str, LoadedTokenizer]) -> None:
    if listed_terms(corpus):
        opener.warnings.append(
            f"{corpus.name} looks like a list of terms, so these figures will not hold for running text. "
            "Give documents, and the list in `glossary`."
        )
    opener.warnings += [
        f"{model.name} was trained on {corpus.name}, so it may know the held-out text, which flatters it. "
        "Ask again with newer text."
        for name, model in models.items()
        if opener.was_trained_on(name, model, corpus)
    ]


def _open_reference(opener: Opener, spec: AdviceSpec, corpus: Corpus) -> tuple[str, LoadedTokenizer | None]:
    """Open the tokenizer that defines jargon, and return it with its name for the specs."""
    if name := spec.focus_reference:
        return name, None if name == NO_REFERENCE else opener.tokenizer(name)
    domain = spec.preset or corpus.domain
    reference, warnings = open_general_reference([replace(corpus, domain=domain)], opener.tokenizer)
    opener.warnings += warnings
    return general_reference(corpus.summary.languages, domain) if reference else NO_REFERENCE, reference


def _choose_holdout(spec: AdviceSpec, corpus: Corpus) -> tuple[float, int]:
    """Return the share to hold out and its threshold. On training text, every change would look good."""
    units = corpus.summary.groups or corpus.summary.documents
    share = spec.holdout or _default_holdout(corpus.summary.bytes, units)
    if threshold := holdout_threshold(corpus, share):
        return share, threshold
    raise SpecError(
        f"Advice needs text that nothing learns from, and {corpus.name} has too few "
        f"{'groups' if corpus.summary.groups else 'documents'} ({units}) to hold {share:.0%} of them out.",
        "Raise `holdout`."
        if spec.holdout and units > 1
        else "Add text, or set `document` to paragraph or line.",
    )


def _default_holdout(size: int, units: int) -> float:
    """Documents vary in length and are drawn by chance, so aim well above what gives rough figures."""
    enough = min(max(_ENOUGH_BYTES / size, _ENOUGH_DOCUMENTS / units), Spec().holdout)
    needed = min(3 * max(FEWEST_BYTES / size, FEWEST_DOCUMENTS / units), _LARGE_HOLDOUT)
    return float(f"{max(enough, needed, min(FEWEST_DOCUMENTS / units, _MAX_HOLDOUT)):.2g}")


class _Steps:
    """This reports the options of one model as its part of one stage, since each goes through all stages."""

    def __init__(self, progress: Progress, model: int, models: int, per_model: int) -> None:
        self._progress, self._total = progress, models * per_model
        self.done = model * per_model

    def __call__(self, stage: Stage, done: float) -> None:
        self._progress("training", self.done / self._total)


def _build(builder: Builder, common: Fields, steps: _Steps, fields: Fields) -> LoadedTokenizer:
    steps.done += 1
    return builder.build(Spec(**fields, **common), steps)


def _measure(
    trials: Iterable[tuple[Trial, LoadedTokenizer]], held_out: HeldOutText
) -> Iterator[tuple[Trial, Measured]]:
    """Measure each tokenizer while the next one is built. Encoding does not hold the GIL."""
    with ThreadPoolExecutor(1) as pool:
        waiting: list[tuple[Trial, Future[Measured]]] = []
        for trial, tokenizer in trials:
            # A tokenizer can take hundreds of megabytes, so no more than one waits.
            yield from ((earlier, future.result()) for earlier, future in waiting)
            waiting = [(trial, pool.submit(held_out.measure, tokenizer))]
        yield from ((earlier, future.result()) for earlier, future in waiting)
