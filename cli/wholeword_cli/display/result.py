"""What training or comparing made, shown in the same way whether it ran here or on a service."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel

from wholeword.evaluation.report import Report, TermRow
from wholeword.output import HTML_REPORT_FILE
from wholeword.spec import Spec
from wholeword_cli.display.report import show_report, show_warnings
from wholeword_cli.display.terminal import show, show_json


@dataclass(frozen=True)
class Outcome:
    spec: BaseModel | None
    warnings: Sequence[str]
    report: Report | None
    terms: Sequence[TermRow]
    """Those for the summary."""
    out: Path | None
    files: Sequence[str]
    """What was written to `out`."""
    job_id: str | None = None
    tokenizer_id: str | None = None
    comparison_id: str | None = None


def show_outcome(outcome: Outcome, as_json: bool, with_summary: bool = True) -> None:
    if as_json:
        fields = {name: value for name, value in vars(outcome).items() if name != "terms"}
        show_json(fields | {"out": outcome.out and str(outcome.out), "files": sorted(outcome.files)})
    else:
        if outcome.report and with_summary:
            show_report(outcome.report, outcome.terms)
            show()
        for line in _whereabouts(outcome):
            show(line)
    show_warnings(outcome.warnings)


def _whereabouts(outcome: Outcome) -> list[str]:
    lines = []
    if stored := outcome.tokenizer_id or outcome.comparison_id:
        lines.append(f"On the service it is {stored}.")
    if outcome.tokenizer_id and isinstance(outcome.spec, Spec) and outcome.spec.corpora:
        lines.append(
            f"Its corpus is {outcome.spec.corpora[0].id}: give that id to train again with no upload."
        )
    if outcome.out is None:
        return [*lines, f"Fetch it with: wholeword download {stored} --out DIR"] if stored else lines
    lines.append(f"Wrote {len(outcome.files)} files to {outcome.out}.")
    if HTML_REPORT_FILE in outcome.files:
        lines.append(f"The whole report: {outcome.out / HTML_REPORT_FILE}")
    if "tokenizer.json" in outcome.files:
        lines.append(f"Load it with: transformers.AutoTokenizer.from_pretrained({str(outcome.out)!r})")
        if isinstance(outcome.spec, Spec) and outcome.spec.extend:
            lines.append(f"Give the model its new rows with: wholeword adapt MODEL {outcome.out} --out DIR")
    return lines
