"""Training and comparing in one process, on local files."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from io import IOBase
from math import inf
from os import PathLike, fsdecode, fsencode, fspath
from pathlib import Path
from typing import Any

from wholeword.corpus.corpus import Corpus
from wholeword.corpus.counting.count import Count, count_corpus
from wholeword.corpus.counting.early_count import EarlyCount
from wholeword.corpus.glossary import Glossary
from wholeword.corpus.holdout import HOLDOUT_BYTES, threshold_for
from wholeword.errors import ReadError, SpecError, TokenizerError
from wholeword.evaluation.report import Evaluation
from wholeword.formats.imports.hub import fetch_tokenizer, is_repository_name
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.limits import Limits
from wholeword.native.arrays import seldom_collecting
from wholeword.output import check_folder, was_trained_on
from wholeword.pipeline import Inputs, count_plan, needs_running_text, run_training
from wholeword.presets import fill_defaults
from wholeword.progress import Progress, silent
from wholeword.reading.local import open_corpus
from wholeword.reading.options import ReadOptions, parse_read_options
from wholeword.reading.source import Source
from wholeword.reading.streams.unpacking import printable
from wholeword.result import TrainingResult
from wholeword.spec import Spec, WeightedCorpus, parse_spec, with_listed_values, with_plain_paths

File = str | PathLike[str]
Files = File | Sequence[File]

_LONGEST_PATH, _LONGEST_NAME = 4095, 255


@seldom_collecting()
def train(
    files: Files,
    out: File | None = None,
    *,
    term_field: str | None = None,
    term_encoding: str | None = None,
    report: bool = True,
    offline: bool = False,
    limits: Limits | None = None,
    progress: Progress = silent,
    **fields: Any,
) -> TrainingResult:
    """Train a tokenizer on files or folders, which form one corpus, and write it to `out` if that is given.

    `fields` are those of `Spec` and of `ReadOptions`. Where the spec refers to a corpus, glossary or
    tokenizer, give its path. `corpora` blends further corpora in: `[{"id": "news.jsonl", "weight": 0.2}]`.
    `term_field` and `term_encoding` settle the glossary's column and encoding, where they are unclear.
    """
    options = {name: fields.pop(name) for name in ReadOptions.model_fields.keys() & fields.keys()}
    paths, spec = _paths(files), parse_spec(with_listed_values(with_plain_paths(fields)))
    filled, main = fill_defaults(spec), WeightedCorpus(id=printable(str(paths[0])))
    # A recorded spec lists the main corpus too, which must not then be read twice.
    others = spec.corpora[1:] if spec.corpora[:1] == [main] else spec.corpora
    if out is not None:
        check_folder(Path(out))
    # The languages decide nothing else, and detecting them takes longer than counting.
    if not report and filled.balance == "none" and (not spec.focus or spec.focus_reference):
        options.setdefault("detect_languages", False)
    with ExitStack() as cleanup:
        opener = _Opener(cleanup, parse_read_options(options), limits or Limits(), offline, progress)
        glossary = opener.glossary(spec.glossary, term_encoding, term_field)
        corpus, count = opener.counted_corpus(paths, filled, needs_running_text(spec, report))
        inputs = Inputs(
            corpora=[corpus, *(opener.other_corpus(other.id) for other in others)],
            open_tokenizer=opener.tokenizer,
            glossary=glossary,
            parallel=opener.other_corpus(spec.parallel) if spec.parallel else None,
            evaluate_on=[opener.other_corpus(other) for other in spec.evaluate_on if report],
            warnings=opener.warnings,
        )
        spec = parse_spec({**dict(spec), "corpora": [main, *others]})
        result = run_training(spec, inputs, progress=progress, count=count, report=report)
    if out is not None:
        result.save(out)
    return result


def compare(
    tokenizers: Files,
    corpus: Files,
    terms: File | None = None,
    *,
    baselines: Files = (),
    evaluate_on: Files = (),
    parallel: File | None = None,
    term_field: str | None = None,
    term_encoding: str | None = None,
    offline: bool = False,
    limits: Limits | None = None,
    progress: Progress = silent,
    **options: Any,
) -> Evaluation:
    """Measure tokenizers (files, folders or repository names) on a corpus. `options` are `ReadOptions`."""
    from wholeword.evaluation.evaluate import evaluate

    subjects = _names(tokenizers)
    with ExitStack() as cleanup:
        opener = _Opener(cleanup, parse_read_options(options), limits or Limits(), offline, progress)
        names = [*subjects, *_names(baselines)]
        opened = list(map(opener.tokenizer, names))
        corpora = [opener.corpus(_paths(corpus)), *map(opener.other_corpus, _names(evaluate_on))]
        contenders = _told_apart(opened, names)
        evaluation = evaluate(
            contenders[: len(subjects)],
            contenders[len(subjects) :],
            corpora[0],
            glossary=opener.glossary(terms, term_encoding, term_field),
            evaluate_on=corpora[1:],
            parallel=opener.other_corpus(parallel) if parallel else None,
            progress=progress,
        )
    flattered = [
        f"{contender.name} was trained on {each.name}, which flatters it. Compare on other text too."
        for name, contender in zip(names, contenders, strict=True)
        for each in corpora
        if was_trained_on(Path(name), contender.sha256, each.summary.digest)
    ]
    evaluation.report.warnings[:0] = dict.fromkeys([*flattered, *opener.warnings])
    return evaluation


def _told_apart(tokenizers: Sequence[LoadedTokenizer], paths: Sequence[str]) -> list[LoadedTokenizer]:
    """`first/tokenizer` and `second/tokenizer` would go by one name."""
    return [
        replace(each, name=printable(path))
        if any(other.name == each.name and other.definition != each.definition for other in tokenizers)
        else each
        for each, path in zip(tokenizers, paths, strict=True)
    ]


def open_tokenizer(name: File, *, offline: bool = False) -> LoadedTokenizer:
    """From a file or folder, or else from the Hugging Face repository of that name."""
    from wholeword.formats.imports.load import load_tokenizer

    if Path(_name(name)).exists():
        return load_tokenizer(Path(name))
    if not is_repository_name(fspath(name)):
        raise TokenizerError(
            f"There is no tokenizer at {name}.", "Give a file, a folder or a repository name."
        )
    return fetch_tokenizer(fspath(name), offline=offline)


class _Opener:
    """Opens what a run refers to, and gathers the warnings of reading it."""

    def __init__(
        self, cleanup: ExitStack, options: ReadOptions, limits: Limits, offline: bool, progress: Progress
    ) -> None:
        self._cleanup, self._options, self._limits = cleanup, options, limits
        self._offline, self._progress = offline, progress
        self.warnings: list[str] = []

    def corpus(self, paths: Sequence[Path], options: ReadOptions | None = None, **keeping: Any) -> Corpus:
        opened = open_corpus(paths, options or self._options, self._limits, self._progress, **keeping)
        corpus = self._cleanup.enter_context(opened)
        self.warnings += corpus.summary.warnings
        return corpus

    def counted_corpus(self, paths: Sequence[Path], spec: Spec, keep_text: bool) -> tuple[Corpus, Count]:
        """The corpus, and a way to count that has begun on it. How a base splits text is not known yet."""
        if spec.extend:
            return self.corpus(paths), count_corpus
        plan = count_plan(spec, threshold_for(spec.holdout))
        early = EarlyCount(plan, HOLDOUT_BYTES / spec.holdout if spec.holdout else inf)
        self._cleanup.enter_context(closing(early))
        early.end(corpus := self.corpus(paths, watch=early.add, keep_text=keep_text))
        return corpus, early.count

    def other_corpus(self, path: File) -> Corpus:
        """The main corpus's columns, encoding and language say nothing about another."""
        shared = self._options.model_dump(include={"strict", "detect_languages"})
        return self.corpus(_paths(path), ReadOptions(**shared))

    def glossary(self, path: File | None, encoding: str | None, term_field: str | None) -> Glossary | None:
        if path is None:
            return None
        path = _name(path)
        from wholeword.reading.glossaries import read_glossary

        def renamed(advice: str) -> str:
            return advice.replace("`encoding`", "`term_encoding`")

        try:
            glossary = read_glossary(Source(Path(path).name, Path(path)), self._limits, encoding, term_field)
        except ReadError as error:
            raise ReadError(renamed(error.message), renamed(error.fix)) from None
        self.warnings += map(renamed, glossary.warnings)
        return glossary

    def tokenizer(self, name: str) -> LoadedTokenizer:
        tokenizer = open_tokenizer(name, offline=self._offline)
        self.warnings += tokenizer.warnings
        return tokenizer


def _names(files: Files) -> list[str]:
    # A file object is iterable too, and its lines are no paths.
    if isinstance(files, Iterable) and not isinstance(files, str | bytes | IOBase):
        return [_name(file) for file in files]
    return [_name(files)]


def _name(file: object) -> str:
    fix = "Give the path of a file or folder. Save text or a tokenizer that is in memory first."
    if not isinstance(file, str | PathLike):
        raise SpecError(f"A path was expected, not {type(file).__name__}.", fix)
    # An empty name, as from a variable that is not set, would mean the whole working folder.
    if not (name := fsdecode(file)):
        raise SpecError("A path is empty, so there is no text to read.", fix)
    # The message does not repeat it, since it is likely to be a document.
    if len(name) > _LONGEST_PATH or any(len(fsencode(part)) > _LONGEST_NAME for part in Path(name).parts):
        raise SpecError(f"A path was expected, not a text of {len(name):,} characters.", fix)
    return name


def _paths(files: Files) -> list[Path]:
    if not (names := _names(files)):
        raise SpecError("There is no text to read.", "Name at least one file or folder.")
    return [Path(name) for name in names]
