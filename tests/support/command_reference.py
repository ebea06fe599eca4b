"""Generate the reference in docs/command-line.md from the commands. Run this file after changing one."""

import inspect
import re
from pathlib import Path

from typer.main import get_command

from wholeword_cli.main import COMMANDS, build_app

PAGE = Path(__file__).parents[2] / "docs" / "command-line.md"
MARK = "<!-- The rest is written by: python tests/support/command_reference.py -->\n"


def commands(group=None, path="wholeword"):
    """Yield every command and group, with the words that run it."""
    for name, command in (group or get_command(build_app(COMMANDS))).commands.items():
        yield f"{path} {name}", command
        if hasattr(command, "commands"):
            yield from commands(command, f"{path} {name}")


def fresh_page():
    blocks, first_seen = [], {}
    for path, command in commands():
        blocks.append(f"### {path}")
        is_group = hasattr(command, "commands")
        if not is_group:
            blocks.append(f"`{' '.join([path, *command.collect_usage_pieces(None)])}`")
        blocks += map(_paragraph, inspect.cleandoc(command.help).split("\n\n"))
        sections = {} if is_group else command.sections()
        own = [*sections.pop("Arguments", []), *sections.pop("Options", [])]
        blocks += [_table("Option", own)] if own else []
        for heading, records in sections.items():
            if (first := first_seen.setdefault(heading, path)) == path:
                blocks.append(_table(heading, records))
            else:
                blocks.append(f"It also takes the options for {heading.lower()} of `{first}`.")
    return PAGE.read_text().partition(MARK)[0] + MARK + "\n" + "\n\n".join(blocks) + "\n"


def _paragraph(text):
    if text.startswith("\b"):
        return "\n".join(["```sh", *map(str.strip, text.splitlines()[1:]), "```"])
    return _with_code(text)


def _with_code(text):
    """Put backticks around the flags and variables that have none."""
    return re.sub(
        r"`[^`]*`|((?<![\w-])--[a-z-]+|WHOLEWORD_\w+)", lambda it: f"`{it[1]}`" if it[1] else it[0], text
    )


def _table(heading, records):
    rows = [
        (heading, "Meaning"),
        ("---", "---"),
        *((f"`{names}`", _with_code(text)) for names, text in records),
    ]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in rows)


if __name__ == "__main__":
    PAGE.write_text(fresh_page())
