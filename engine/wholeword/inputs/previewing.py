"""This module opens local inputs as a run would, but keeps only what a dry run shows of them."""

from collections.abc import Sequence
from typing import Any

from wholeword.corpus.corpus import Corpus
from wholeword.corpus.glossary import Glossary
from wholeword.corpus.previews import DryRun
from wholeword.corpus.summary import FileSummary
from wholeword.inputs.local import LocalOpener
from wholeword.reading.options import ReadOptions
from wholeword.reading.previewing import Sampler, preview_glossary
from wholeword.reading.source import AnySource
from wholeword.reading.streams.unpacking import printable


class PreviewingOpener(LocalOpener):
    def __post_init__(self) -> None:
        super().__post_init__()
        self._found = DryRun(corpora=[], glossaries=[], warnings=[])

    def found(self) -> DryRun:
        return self._found.model_copy(update={"warnings": self.warnings})

    def _read(self, names: Sequence[str], options: ReadOptions, **keeping: Any) -> Corpus:
        sampler = Sampler()
        corpus = super()._read(names, options, keep_text=False, watch_batches=sampler.watch)
        self._found.corpora.append(sampler.preview(corpus.name, corpus.summary))
        return corpus

    def _read_terms(self, source: AnySource, **options: Any) -> Glossary:
        files: list[FileSummary] = []
        glossary = super()._read_terms(source, **options, watch=files.append)
        self._found.glossaries.append(preview_glossary(printable(source.name), glossary, files))
        return glossary
