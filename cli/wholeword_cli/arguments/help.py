"""Format a command's help as plain text, with its options under headings.

Typer offers headings only through Rich, which is slow to import.
"""

from typing import Any

from typer.core import TyperCommand


class PlainCommand(TyperCommand):
    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        required = [each for each in self.params if each.required or each.param_type_name == "argument"]
        return [*map(_names, required), "[OPTIONS]"]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        for heading, records in self.sections().items():
            with formatter.section(heading):
                formatter.write_dl(records, col_max=28)

    def sections(self) -> dict[str, list[tuple[str, str]]]:
        """Return each parameter's names and description, grouped by heading."""
        sections: dict[str, list[tuple[str, str]]] = {}
        for parameter in self.params:
            heading = getattr(parameter, "rich_help_panel", None) or f"{parameter.param_type_name.title()}s"
            sections.setdefault(heading, []).append((_names(parameter), _description(parameter)))
        return sections


def _names(parameter: Any) -> str:
    if parameter.param_type_name == "argument":
        return str(parameter.metavar)
    names = ", ".join([*parameter.opts, *parameter.secondary_opts])
    return f"{names} {parameter.metavar or ''}".strip()


def _description(parameter: Any) -> str:
    return (
        f"{parameter.help} You can also set {parameter.envvar}." if parameter.envvar else str(parameter.help)
    )
