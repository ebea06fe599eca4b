"""These are the library's functions. They advise, train, compare and adapt in this process."""

from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wholeword.corpus.counting.count import Count, count_corpus
from wholeword.evaluation.report import Evaluation
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.inputs.local import LocalOpener, open_local_tokenizer
from wholeword.inputs.memory import Data, InMemory
from wholeword.inputs.paths import File, Files, path_name, path_names
from wholeword.limits import Limits
from wholeword.operations import operation_for
from wholeword.output import check_folder
from wholeword.pipeline import run_training
from wholeword.presets import fill_defaults
from wholeword.progress import Progress, silent
from wholeword.reading.buckets import address_of
from wholeword.reading.local import open_corpus
from wholeword.reading.options import ReadOptions, parse_read_options
from wholeword.reading.streams.unpacking import printable
from wholeword.result import TrainingResult
from wholeword.spec import (
    Spec,
    WeightedCorpus,
    parse_fields,
    parse_spec,
    with_listed_values,
    with_plain_paths,
)

if TYPE_CHECKING:
    from wholeword.adaptation.result import Adaptation
    from wholeword.advice.result import Advice
    from wholeword.corpus.previews import DryRun


def train(
    files: Data,
    out: File | None = None,
    *,
    name: str | None = None,
    term_field: str | None = None,
    term_encoding: str | None = None,
    report: bool = True,
    offline: bool = False,
    limits: Limits | None = None,
    progress: Progress = silent,
    **fields: Any,
) -> TrainingResult:
    """Train a tokenizer on one corpus, and write it to `out` if that is given.

    `files` is a path, an `s3://` address or a list of them. Text in memory is `Texts(strings)`, an iterator
    of strings or records, a table, a column or a dataset.

    `fields` are those of `Spec` and of `ReadOptions`. Where the spec refers to a corpus, glossary or
    tokenizer, give its path, or the text or terms themselves. `corpora` blends further corpora in:
    `[{"id": "news.jsonl", "weight": 0.2}]`.
    `term_field` and `term_encoding` settle the glossary's column and encoding, where they are unclear.
    The report calls the tokenizer `name`. The default is the name of `out`, or one like `notes bpe 32k`.
    """
    options = {name: fields.pop(name) for name in ReadOptions.model_fields.keys() & fields.keys()}
    with InMemory() as memory, ExitStack() as cleanup:
        spec = parse_spec(with_listed_values(with_plain_paths(memory.named(fields))))
        filled = fill_defaults(spec)
        # Here the languages would decide nothing, and detecting them takes longer than counting.
        if (
            not report
            and filled.balance == "none"
            and not spec.focus
            and (not spec.is_screened or spec.focus_reference)
        ):
            options.setdefault("detect_languages", False)
        reading, names = parse_read_options(options), memory.corpus(files)
        spec = _with_main_corpus(spec, names[0])
        if out is not None:
            check_folder(Path(out))
        opener = LocalOpener(
            cleanup, memory, names, reading, term_field, term_encoding, limits or Limits(), offline, progress
        )
        count: Count = count_corpus
        if not spec.is_screened and (plan := operation_for(spec).count_plan(filled)):
            # Without these, a run needs only the counts, and the first shard to verify the exports on.
            needs_text = any(
                [report, spec.holdout, spec.focus, spec.glossary, spec.phrases, reading.group_field]
            )
            count = opener.count_while_reading(plan, spec.holdout, needs_text or spec.lowercase)
        opener.warn_of_unused_options(spec.glossary)
        inputs = opener.training_inputs(spec, report)
        name = name or (None if out is None else printable(Path(out).resolve().name))
        result = run_training(spec, inputs, progress=progress, count=count, report=report, name=name)
    if out is not None:
        result.save(out)
    return result


def dry_run(
    files: Data,
    *,
    term_field: str | None = None,
    term_encoding: str | None = None,
    limits: Limits | None = None,
    progress: Progress = silent,
    **fields: Any,
) -> "DryRun":
    """Read all that `train` would read with these arguments, and show it. Nothing is trained or fetched."""
    from wholeword.inputs.previewing import PreviewingOpener

    options = {name: fields.pop(name) for name in ReadOptions.model_fields.keys() & fields.keys()}
    with InMemory() as memory, ExitStack() as cleanup:
        spec = parse_spec(with_listed_values(with_plain_paths(memory.named(fields))))
        # This refuses the fields that cannot work together.
        fill_defaults(spec)
        reading = parse_read_options(options)
        names = memory.names(files) if spec.glossary else memory.corpus(files)
        opener = PreviewingOpener(
            cleanup, memory, names, reading, term_field, term_encoding, limits or Limits(), True, progress
        )
        opener.warn_of_unused_options(spec.glossary)
        opener.training_inputs(_with_main_corpus(spec, names[0]) if names else spec)
        return opener.found()


def advise(
    files: Data,
    models: Files = (),
    *,
    term_field: str | None = None,
    term_encoding: str | None = None,
    offline: bool = False,
    limits: Limits | None = None,
    progress: Progress = silent,
    **fields: Any,
) -> "Advice":
    """Measure what each way of changing the models' tokenizers would buy on a corpus, and recommend one.

    `files` is as for `train`. `fields` are those of `ReadOptions` and those that docs/advice.md lists, such
    as `glossary`, `general` and `price`. `train(files, **option.spec)` builds an option.
    """
    from wholeword.advice.advise import run_advice
    from wholeword.advice.commands import Source
    from wholeword.advice.spec import AdviceSpec

    given = {name: fields.pop(name) for name in ReadOptions.model_fields.keys() & fields.keys()}
    with InMemory() as memory, ExitStack() as cleanup:
        reading, names = parse_read_options(given), memory.corpus(files)
        named = {"corpus": _recorded_name(names[0]), "models": path_names(models)}
        spec = parse_fields(AdviceSpec, with_plain_paths(memory.named(fields)) | named)
        opener = LocalOpener(
            cleanup, memory, names, reading, term_field, term_encoding, limits or Limits(), offline, progress
        )
        opener.warn_of_unused_options(spec.glossary)
        options = reading.model_dump(exclude_defaults=True)
        options |= {"term_field": term_field, "term_encoding": term_encoding}
        return run_advice(opener, spec, Source(names, options, memory.is_empty), progress=progress)


def _recorded_name(name: str) -> str:
    return printable(address_of(Path(name)) or str(Path(name)))


def _with_main_corpus(spec: Spec, name: str) -> Spec:
    main = WeightedCorpus(id=_recorded_name(name))
    # A recorded spec lists the main corpus already, and it must not be read twice.
    return (
        spec if spec.corpora[:1] == [main] else parse_spec({**dict(spec), "corpora": [main, *spec.corpora]})
    )


def compare(
    tokenizers: Files,
    corpus: Data | None = None,
    terms: Data | None = None,
    *,
    baselines: Files = (),
    evaluate_on: Data = (),
    parallel: Data | None = None,
    focus_reference: File | None = None,
    term_field: str | None = None,
    term_encoding: str | None = None,
    offline: bool = False,
    limits: Limits | None = None,
    progress: Progress = silent,
    **options: Any,
) -> Evaluation:
    """Measure tokenizers (files, folders or repository names) on a corpus, or else on `terms` alone.

    `focus_reference` decides what is jargon, and by default depends on the language.
    `options` are `ReadOptions`.
    """
    from wholeword.comparison import run_comparison

    read_options, limits = parse_read_options(options), limits or Limits()
    with InMemory() as memory, ExitStack() as cleanup:
        names = [] if corpus is None else memory.corpus(corpus)
        opener = LocalOpener(
            cleanup, memory, names, read_options, term_field, term_encoding, limits, offline, progress
        )
        opener.warn_of_unused_options(terms)
        if options and not names:
            opener.warnings.append("No corpus was given, so the options for reading one had no effect.")
        return run_comparison(
            opener,
            path_names(tokenizers),
            next(iter(names), None),
            baselines=path_names(baselines),
            glossary=None if terms is None else memory.terms(terms),
            evaluate_on=memory.names(evaluate_on, "other texts"),
            parallel=None if parallel is None else memory.name(parallel, "parallel texts"),
            focus_reference=None if focus_reference is None else path_name(focus_reference),
            progress=progress,
        )


def adapt(
    model: File,
    tokenizer: File | LoadedTokenizer,
    out: File,
    *,
    train_on: Data = (),
    corpus: Data = (),
    general: Data = (),
    minutes: float | None = None,
    seed: int = 0,
    light_training: bool = False,
    device: str | None = None,
    offline: bool = False,
    limits: Limits | None = None,
    progress: Callable[[str, float], None] = lambda stage, done: None,
    **read_options: Any,
) -> "Adaptation":
    """Fit a pretrained model (a folder or a repository name) to a tokenizer, and write both to `out`.

    The new tokens' rows are learned from `train_on`. Without it, the model will not understand or write them.
    The model is measured before and after on `corpus`, or else on documents held out from `train_on`, and on
    `general`. `minutes` bounds the fitting alone. `read_options` are `ReadOptions`.
    """
    from wholeword.adaptation.options import AdaptOptions
    from wholeword.adaptation.texts import split_texts

    name, folder = path_name(model), Path(path_name(out))
    options = AdaptOptions(minutes, seed, light_training, device, offline)
    reading = parse_read_options({"detect_languages": False} | read_options)
    with InMemory() as memory, ExitStack() as cleanup:
        given = {"texts": train_on, "measured texts": corpus, "general texts": general}
        paths = [list(map(memory.locate, memory.names(value, role))) for role, value in given.items()]
        options.check(fits=bool(paths[0]), measures=any(paths))
        if not isinstance(tokenizer, LoadedTokenizer):
            tokenizer = open_tokenizer(tokenizer, offline=offline)
        training, measured, other = (
            cleanup.enter_context(open_corpus(each, reading, limits or Limits(), progress)) if each else None
            for each in paths
        )
        texts = split_texts(training, measured, other, seed)
    if read_options and not any(paths):
        texts.warnings.append("No text was given, so the options for reading files had no effect.")

    # Importing torch takes seconds, so a bad file is refused before that.
    from wholeword.adaptation.adapt import adapt_model

    return adapt_model(name, tokenizer, folder, texts, options, progress)


def open_tokenizer(name: File, *, offline: bool = False) -> LoadedTokenizer:
    """Load a tokenizer from a file or a folder, or else from the Hugging Face repository of that name."""
    return open_local_tokenizer(path_name(name), offline)
