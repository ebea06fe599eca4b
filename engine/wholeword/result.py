"""This module defines what a training run returns."""

import tempfile
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from wholeword.errors import TokenizerError
from wholeword.evaluation.report import Evaluation, Report
from wholeword.formats.exports.checks import ExportCheck
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.formats.prefix_space import with_prefix_space
from wholeword.output import ENTRIES_FILE, REPORT_FILE, entries_file, write_folder
from wholeword.spec import Spec
from wholeword.training.vocabulary import Vocabulary


@dataclass(frozen=True, repr=False)
class TrainingResult:
    spec: Spec
    """This spec reproduces the run. It has its defaults, except tokenizers that could not be fetched."""
    tokenizer: LoadedTokenizer
    baselines: list[LoadedTokenizer]
    vocabulary: Vocabulary
    files: dict[str, bytes]
    checks: list[ExportCheck]
    evaluation: Evaluation | None
    warnings: list[str]

    def __repr__(self) -> str:
        """Keep to one line, or a notebook would show and save every file and every term of the corpus."""
        size, warnings = len(self.vocabulary.entries), len(self.warnings)
        return f"<TrainingResult algorithm={self.spec.algorithm} entries={size} warnings={warnings}>"

    @property
    def report(self) -> Report | None:
        return self.evaluation.report if self.evaluation else None

    def to_transformers(self, **options: Any) -> Any:
        """Return the saved folder's `PreTrainedTokenizerFast`. `options` go to `from_pretrained`."""
        try:
            from transformers import PreTrainedTokenizerFast
        except ImportError:
            raise TokenizerError(
                "transformers is not installed.", "Run `pip install transformers`."
            ) from None
        # This class would silently ignore the option.
        tokenizer = with_prefix_space(self.tokenizer) if options.get("add_prefix_space") else self.tokenizer
        with tempfile.TemporaryDirectory() as folder:
            write_folder(Path(folder), {**self.files, "tokenizer.json": tokenizer.definition})
            loaded = PreTrainedTokenizerFast.from_pretrained(folder, **options)
        loaded.name_or_path = self.tokenizer.name
        return loaded

    def save(self, folder: str | PathLike[str]) -> None:
        """Write the tokenizer's files and its report. `warnings` then names files that were set aside."""
        files = dict(self.files)
        if self.evaluation:
            files[REPORT_FILE] = self.evaluation.report.model_dump_json(indent=2).encode()
            files[ENTRIES_FILE] = entries_file(self.evaluation.entries)
        stale = write_folder(Path(folder), files)
        self.warnings.extend([warning for warning in stale if warning not in self.warnings])
