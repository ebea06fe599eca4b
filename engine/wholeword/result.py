"""What a training run gives back."""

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
    """With defaults filled in, and without those that could not be fetched. It reproduces the run."""
    tokenizer: LoadedTokenizer
    baselines: list[LoadedTokenizer]
    vocabulary: Vocabulary
    files: dict[str, bytes]
    checks: list[ExportCheck]
    evaluation: Evaluation | None
    warnings: list[str]

    def __repr__(self) -> str:
        """A notebook would otherwise show, and save, every file and every term of the corpus."""
        size, warnings = len(self.vocabulary.entries), len(self.warnings)
        return f"<TrainingResult algorithm={self.spec.algorithm} entries={size} warnings={warnings}>"

    @property
    def report(self) -> Report | None:
        return self.evaluation.report if self.evaluation else None

    def save(self, folder: str | PathLike[str]) -> None:
        """Write the tokenizer's files and `report.json`. What is amiss in the folder joins `warnings`."""
        report = {REPORT_FILE: self.report.model_dump_json(indent=2).encode()} if self.report else {}
        amiss = write_folder(Path(folder), self.files | report)
        self.warnings.extend([warning for warning in amiss if warning not in self.warnings])
