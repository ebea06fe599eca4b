"""Show a command's result in the same way, whether the work ran in this process or on a service."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel

from wholeword.evaluation.report import Report, TermRow
from wholeword.operations import operation_for
from wholeword.output import HTML_REPORT_FILE
from wholeword.spec import Spec
from wholeword_cli.display.report import show_report, show_warnings
from wholeword_cli.display.terminal import show, show_json


@dataclass(frozen=True)
class Result:
    """This is what a command produced. `--json` prints every field except `terms`."""

    spec: BaseModel | None
    warnings: Sequence[str]
    report: Report | None = None
    terms: Sequence[TermRow] = ()
    """The summary shows these terms."""
    out: Path | None = None
    files: Sequence[str] = ()
    """These files were written to `out`."""
    job_id: str | None = None
    result_id: str | None = None
    tokenizer_id: str | None = None
    comparison_id: str | None = None


def show_result(result: Result, as_json: bool, with_summary: bool = True) -> None:
    if as_json:
        fields = {name: value for name, value in vars(result).items() if name != "terms"}
        show_json(fields | {"out": result.out and str(result.out), "files": sorted(result.files)})
    else:
        if result.report and with_summary:
            show_report(result.report, result.terms)
            show()
        for line in _next_steps(result):
            show(line)
    show_warnings(result.warnings)


def _next_steps(result: Result) -> list[str]:
    """Return the lines that say where the result is and what to do with it."""
    lines, spec = [], result.spec
    if isinstance(spec, Spec) and not result.report:
        lines.append(
            f"The service has audited the entries: read that with `wholeword audit {result.tokenizer_id}`."
            if result.tokenizer_id
            else "With no report, the entries were not audited for names and identifiers."
        )
    if isinstance(spec, Spec) and spec.preset in ("medical", "legal") and not spec.drop_identifiers:
        lines.append("If the text names people, add --drop-identifiers to keep them out of the vocabulary.")
    if result.result_id:
        lines.append(f"On the service it is {result.result_id}.")
    if result.tokenizer_id and isinstance(result.spec, Spec) and result.spec.corpora:
        lines.append(
            f"Its corpus is {result.spec.corpora[0].id}: give that id to train again with no upload."
        )
    if result.out is None:
        stored = result.tokenizer_id or result.comparison_id
        return [*lines, f"Fetch it with: wholeword download {stored} --out DIR"] if stored else lines
    lines.append(f"Wrote {len(result.files)} files to {result.out}.")
    if HTML_REPORT_FILE in result.files:
        lines.append(f"The whole report: {result.out / HTML_REPORT_FILE}")
    if "tokenizer.json" in result.files:
        lines.append(f"Load it with: transformers.AutoTokenizer.from_pretrained({str(result.out)!r})")
        if isinstance(result.spec, Spec) and (operation := operation_for(result.spec)).base_of(result.spec):
            command = f"wholeword adapt MODEL {result.out}"
            lines.append(
                f"Teach the model its new tokens with: {command} --train-on CORPUS --out DIR"
                if operation.learns_entries
                else f"Shrink the model, with no training: {command} --out DIR"
            )
        elif isinstance(spec, Spec) and _ignores_prefix_space(spec):
            lines.append(
                "For words that are already split, as in NER, train with --add-prefix-space: transformers "
                "ignores its own add_prefix_space for this tokenizer."
            )
    return lines


def _ignores_prefix_space(spec: Spec) -> bool:
    has_gpt2_steps = spec.split_pattern == "gpt2" and not (spec.glossary or spec.lowercase)
    return spec.algorithm == "bpe" and not (spec.add_prefix_space or has_gpt2_steps)
