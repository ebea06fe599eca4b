"""This module watches corpora and glossaries being read, and keeps what a dry run shows of them."""

import time
from collections.abc import Sequence
from math import inf

from wholeword.corpus.glossary import Glossary
from wholeword.corpus.previews import CorpusPreview, FilePreview, GlossaryPreview, TermFile
from wholeword.corpus.summary import CorpusSummary, FileSummary
from wholeword.reading.checks.file_log import FILES_LISTED
from wholeword.reading.files import Batch

_SAMPLES = 3
_SAMPLE_CHARACTERS = 300
_TERMS_SHOWN = 20


class Sampler:
    """Give `watch` to the reader. It keeps the first documents of each file, and stops after `seconds`."""

    def __init__(self, seconds: float = inf) -> None:
        self._deadline = time.monotonic() + seconds
        self._is_complete = True
        # Two files may have one name. Holding each summary keeps its identity from being reused.
        self._samples: dict[int, tuple[FileSummary, list[str]]] = {}

    def watch(self, file: FileSummary, batch: Batch) -> bool:
        if not batch.texts:
            return True
        if id(file) in self._samples or len(self._samples) < FILES_LISTED:
            _, samples = self._samples.setdefault(id(file), (file, []))
            for text in batch.texts[: _SAMPLES - len(samples)]:
                start = bytes(text[: 8 * _SAMPLE_CHARACTERS]).decode("utf-8", "ignore")
                samples.append(start.strip()[:_SAMPLE_CHARACTERS])
        self._is_complete = time.monotonic() < self._deadline
        return self._is_complete

    def preview(self, name: str, summary: CorpusSummary) -> CorpusPreview:
        files = [
            FilePreview(**dict(file), samples=self._samples.get(id(file), (file, []))[1])
            for file in summary.files
        ]
        shared = {field: value for field, value in summary if field in CorpusPreview.model_fields}
        return CorpusPreview(**shared | {"name": name, "complete": self._is_complete, "files": files})


def preview_glossary(name: str, glossary: Glossary, files: Sequence[FileSummary]) -> GlossaryPreview:
    return GlossaryPreview(
        name=name,
        term_count=len(glossary.terms),
        duplicates=glossary.duplicates,
        first_terms=glossary.terms[:_TERMS_SHOWN],
        files=[
            TermFile(
                name=file.name,
                format=file.format,
                encoding=file.encoding,
                term_field=file.text_field,
                terms=file.documents,
                notes=file.notes,
            )
            for file in files[:FILES_LISTED]
        ],
    )
