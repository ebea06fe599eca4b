"""Plain help with its options under headings. Typer has headings only with Rich, which is slow to import."""

from typing import Any

from typer.core import TyperCommand


def help_sections(command: Any, context: Any) -> dict[str, list[tuple[str, str]]]:
    """Each parameter's names and description, by heading."""
    sections: dict[str, list[tuple[str, str]]] = {}
    for parameter in command.get_params(context):
        if record := parameter.get_help_record(context):
            heading = getattr(parameter, "rich_help_panel", None) or f"{parameter.param_type_name.title()}s"
            sections.setdefault(heading, []).append(record)
    return sections


class GroupedHelp(TyperCommand):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        for heading, records in help_sections(self, ctx).items():
            with formatter.section(heading):
                formatter.write_dl(records, col_max=26)
