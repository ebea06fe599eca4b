"""What a training run gives back."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from wholeword.evaluation.report import Evaluation, Report
from wholeword.formats.checks import ExportCheck
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.output import REPORT_FILE, write_folder
from wholeword.spec import Spec
from wholeword.training.vocabulary import Vocabulary


@dataclass(frozen=True)
class TrainingResult:
    spec: Spec
    """With defaults filled in, and without those that could not be fetched. It reproduces the run."""
    tokenizer: LoadedTokenizer
    baselines: list[LoadedTokenizer]
    vocabulary: Vocabulary
    files: dict[str, bytes]
    checks: list[ExportCheck]
    evaluation: Evaluation | None
    warnings: list[str]

    @property
    def report(self) -> Report | None:
        return self.evaluation.report if self.evaluation else None

    def save(self, folder: str | PathLike[str]) -> None:
        """Write the tokenizer's files and `report.json`."""
        report = {REPORT_FILE: self.report.model_dump_json(indent=2).encode()} if self.report else {}
        write_folder(Path(folder), self.files | report)
