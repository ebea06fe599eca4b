"""Show advice on one screen: a table of each model's options, how to read it, and the recommendation."""

import shlex
import shutil
import textwrap

from wholeword.advice.result import Advice
from wholeword_cli.arguments.flags import fields_to_flags
from wholeword_cli.display.report import show_warnings
from wholeword_cli.display.terminal import show, show_json, show_table
from wholeword_reports.views.advice import by_model, figure_columns


def show_advice(advice: Advice, as_json: bool, url: str | None = None) -> None:
    """`url` is the address of the service that gave the advice, and whose ids its commands hold."""
    if as_json:
        show_json(advice)
    else:
        show(f"On {advice.documents:,} held-out documents of {advice.corpus}:")
        _show_tables(advice)
        width = min(shutil.get_terminal_size().columns, 100)
        for paragraph in (
            " ".join(advice.notes),
            " ".join(["The rule:", *advice.rule]),
            advice.recommendation,
        ):
            show(f"\n{textwrap.fill(fields_to_flags(paragraph), width, break_on_hyphens=False)}")
        if command := advice.options[advice.recommended].command:
            show(f"\nBuild it with: {command}{f' --url {shlex.quote(url)}' if url else ''}")
        show("--json gives the spec and the command of every option.")
    show_warnings(advice.warnings)


def _show_tables(advice: Advice) -> None:
    columns = figure_columns(advice)
    for own in by_model(advice):
        rows = [
            [
                f"{'*' if index == advice.recommended else ' '} {option.label}",
                *(column.cell(option) for column in columns),
                option.further_training,
            ]
            for index, option in own
        ]
        show()
        header = [own[0][1].model_name, *(column.title for column in columns), "Further training"]
        show_table(header, rows, right_aligned=range(1, len(columns) + 1))
