"""Training and comparing in one process, on local files."""

from collections.abc import Sequence
from contextlib import ExitStack
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from wholeword.corpus.corpus import Corpus
from wholeword.corpus.glossary import Glossary
from wholeword.corpus.reading.local import open_corpus
from wholeword.corpus.reading.options import ReadOptions, parse_read_options
from wholeword.corpus.reading.source import Source
from wholeword.corpus.reading.unpacking import printable
from wholeword.errors import ReadError, SpecError, TokenizerError
from wholeword.evaluation.report import Evaluation
from wholeword.formats.hub import fetch_tokenizer, is_repository_name
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.limits import Limits
from wholeword.output import check_folder
from wholeword.pipeline import Inputs, run_training
from wholeword.presets import fill_defaults
from wholeword.progress import Progress, silent
from wholeword.result import TrainingResult
from wholeword.spec import Spec, parse_spec, with_plain_paths

File = str | PathLike[str]
Files = File | Sequence[File]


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
    paths, spec = _paths(files), parse_spec(with_plain_paths(fields))
    filled = fill_defaults(spec)
    if out is not None:
        check_folder(Path(out))
    # The languages decide nothing else, and detecting them takes longer than counting.
    if not report and filled.balance == "none" and (not spec.focus or spec.focus_reference):
        options.setdefault("detect_languages", False)
    with ExitStack() as cleanup:
        opener = _Opener(cleanup, parse_read_options(options), limits or Limits(), offline, progress)
        glossary = opener.glossary(spec.glossary, term_encoding, term_field)
        inputs = Inputs(
            corpora=[opener.corpus(paths), *(opener.other_corpus(other.id) for other in spec.corpora)],
            open_tokenizer=opener.tokenizer,
            glossary=glossary,
            parallel=opener.other_corpus(spec.parallel) if spec.parallel else None,
            evaluate_on=[opener.other_corpus(other) for other in spec.evaluate_on if report],
            warnings=opener.warnings,
        )
        spec = Spec.model_validate({**dict(spec), "corpora": [printable(str(paths[0])), *spec.corpora]})
        result = run_training(spec, inputs, progress=progress, report=report)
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

    with ExitStack() as cleanup:
        opener = _Opener(cleanup, parse_read_options(options), limits or Limits(), offline, progress)
        evaluation = evaluate(
            [opener.tokenizer(name) for name in _names(tokenizers)],
            [opener.tokenizer(name) for name in _names(baselines)],
            opener.corpus(_paths(corpus)),
            glossary=opener.glossary(terms, term_encoding, term_field),
            evaluate_on=[opener.other_corpus(other) for other in _names(evaluate_on)],
            parallel=opener.other_corpus(parallel) if parallel else None,
            progress=progress,
        )
    evaluation.report.warnings[:0] = opener.warnings
    return evaluation


def open_tokenizer(name: File, *, offline: bool = False) -> LoadedTokenizer:
    """From a file or folder, or else from the Hugging Face repository of that name."""
    from wholeword.formats.importing import load_tokenizer

    if Path(name).exists():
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

    def corpus(self, paths: Sequence[Path], options: ReadOptions | None = None) -> Corpus:
        opened = open_corpus(paths, options or self._options, self._limits, self._progress)
        corpus = self._cleanup.enter_context(opened)
        self.warnings += corpus.summary.warnings
        return corpus

    def other_corpus(self, path: File) -> Corpus:
        """The main corpus's columns, encoding and language say nothing about another."""
        shared = self._options.model_dump(include={"strict", "detect_languages"})
        return self.corpus([Path(path)], ReadOptions(**shared))

    def glossary(self, path: File | None, encoding: str | None, term_field: str | None) -> Glossary | None:
        if path is None:
            return None
        from wholeword.corpus.reading.glossaries import read_glossary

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
    return [fspath(files)] if isinstance(files, str | PathLike) else [fspath(file) for file in files]


def _paths(files: Files) -> list[Path]:
    # An empty name, as from a variable that is not set, would mean the whole working folder.
    if not (names := _names(files)) or not all(names):
        raise SpecError("There is no text to read.", "Name at least one file or folder.")
    return [Path(name) for name in names]
