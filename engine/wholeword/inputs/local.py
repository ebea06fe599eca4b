"""This module opens files, addresses and text in memory, and tokenizers from the Hugging Face Hub."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from math import inf
from pathlib import Path
from typing import Any

from wholeword.corpus.corpus import Corpus
from wholeword.corpus.counting.count import Count, CountPlan
from wholeword.corpus.counting.early_count import EarlyCount
from wholeword.corpus.glossary import EVERY_FIELD, Glossary
from wholeword.corpus.holdout import HOLDOUT_BYTES, threshold_for
from wholeword.errors import TokenizerError
from wholeword.formats.imports.hub import fetch_tokenizer, is_repository_name
from wholeword.formats.imports.names import NAME_FORMS
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.inputs.memory import InMemory
from wholeword.inputs.opener import UNUSED_TERM_OPTIONS, Opener, training_digests
from wholeword.inputs.paths import path_name
from wholeword.limits import Limits
from wholeword.output import MANIFEST_FILE
from wholeword.progress import Progress
from wholeword.reading.local import check_options, find_glossary, open_corpus
from wholeword.reading.options import ReadOptions
from wholeword.reading.source import AnySource
from wholeword.reading.streams.unpacking import printable


def open_local_tokenizer(name: str, offline: bool) -> LoadedTokenizer:
    from wholeword.formats.imports.load import load_tokenizer

    if Path(path_name(name)).exists():
        return load_tokenizer(Path(name))
    if not is_repository_name(name):
        raise TokenizerError(f"There is no tokenizer at {name}.", f"Give a file or a folder. {NAME_FORMS}")
    return fetch_tokenizer(name, offline=offline)


@dataclass
class LocalOpener(Opener):
    cleanup: ExitStack
    """Closing it deletes the temporary copies of the corpora."""
    memory: InMemory
    main_names: Sequence[str]
    """Together these are the main corpus."""
    options: ReadOptions
    term_field: str | None
    term_encoding: str | None
    limits: Limits
    offline: bool
    progress: Progress
    _early_count: EarlyCount | None = field(default=None, init=False)
    _keep_text: bool = field(default=True, init=False)

    def __post_init__(self) -> None:
        super().__init__()

    def count_while_reading(self, plan: CountPlan, holdout: float, keep_text: bool) -> Count:
        """Have the main corpus counted as it is read, and return the `Count` that uses the result."""
        forecast = replace(plan, holdout_threshold=threshold_for(holdout))
        early = EarlyCount(forecast, HOLDOUT_BYTES / holdout if holdout else inf)
        self._early_count, self._keep_text = self.cleanup.enter_context(closing(early)), keep_text
        return early.count

    def warn_of_unused_options(self, glossary: object) -> None:
        if glossary is None and (self.term_field or self.term_encoding):
            self.warnings.append(UNUSED_TERM_OPTIONS)

    def load_corpus(self, name: str, is_main: bool) -> Corpus:
        if not is_main:
            # The main corpus's columns, encoding and language say nothing about another corpus.
            shared = self.options.model_dump(include={"strict", "detect_languages"})
            return self._read([name], ReadOptions(**shared))
        if not (early := self._early_count):
            return self._read(self.main_names, self.options)
        corpus = self._read(self.main_names, self.options, watch=early.add, keep_text=self._keep_text)
        early.end(corpus)
        return corpus

    def _read(self, names: Sequence[str], options: ReadOptions, **keeping: Any) -> Corpus:
        paths = list(map(self.memory.locate, names))
        return self.cleanup.enter_context(open_corpus(paths, options, self.limits, self.progress, **keeping))

    def load_glossary(self, name: str) -> Glossary:
        path = self.memory.locate(name)
        check_options([path], {"term_encoding": self.term_encoding})
        return self._read_terms(find_glossary(path), encoding=self.term_encoding, term_field=self.term_field)

    def load_exclusions(self, name: str) -> Glossary:
        return self._read_terms(find_glossary(self.memory.locate(name)), term_field=EVERY_FIELD)

    def _read_terms(self, source: AnySource, **options: Any) -> Glossary:
        from wholeword.reading.glossaries import read_beside_corpus

        return read_beside_corpus(source, self.limits, **options)

    def load_tokenizer(self, name: str) -> LoadedTokenizer:
        return open_local_tokenizer(name, self.offline)

    def tokenizers(self, names: Sequence[str]) -> list[LoadedTokenizer]:
        """Name tokenizers by their paths where they would share a name, as `old/out` and `new/out` do."""
        opened = super().tokenizers(names)
        return [
            replace(each, name=printable(name))
            if any(other.name == each.name and other.definition != each.definition for other in opened)
            else each
            for each, name in zip(opened, names, strict=True)
        ]

    def was_trained_on(self, name: str, tokenizer: LoadedTokenizer, corpus: Corpus) -> bool:
        manifest = (Path(name) if Path(name).is_dir() else Path(name).parent) / MANIFEST_FILE
        try:
            return corpus.summary.digest in training_digests(manifest.read_bytes(), tokenizer)
        except OSError:
            return False
