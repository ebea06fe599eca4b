"""This module defines what a training run returns."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from wholeword.evaluation.report import Evaluation, Report
from wholeword.formats.exports.checks import ExportCheck
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.output import REPORT_FILE, write_folder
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

    def save(self, folder: str | PathLike[str]) -> None:
        """Write the tokenizer's files and `report.json`. Stale files in the folder add to `warnings`."""
        report = {REPORT_FILE: self.report.model_dump_json(indent=2).encode()} if self.report else {}
        stale = write_folder(Path(folder), self.files | report)
        self.warnings.extend([warning for warning in stale if warning not in self.warnings])
