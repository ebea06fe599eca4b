"""Show an audit's flagged entries, or what a vocabulary holds of one text."""

import shutil
import textwrap
from collections.abc import Sequence

from wholeword.sharing.auditing import Findings
from wholeword.sharing.entries import Entry
from wholeword.sharing.lookup import Lookup
from wholeword_cli.arguments.flags import fields_to_flags
from wholeword_cli.display.terminal import show, show_table


def show_paragraph(text: str) -> None:
    width = min(shutil.get_terminal_size().columns, 100)
    show(textwrap.fill(fields_to_flags(text), width, break_on_hyphens=False))


def show_findings(findings: Findings, limit: int) -> None:
    """Print the result of a look-up if there is one, or else the first `limit` entries. 0 means all."""
    if findings.found:
        _show_lookup(findings.found)
    else:
        listed = findings.entries[: limit or None]
        if listed:
            _show_entries(listed, findings.audit.unit)
        more = " List them all with --limit 0." if len(listed) < len(findings.entries) else ""
        show(f"Listed: {len(listed):,} of {len(findings.entries):,}.{more}")
    show()
    show_paragraph(f"{findings.summary} {findings.audit.caution}")


def _show_lookup(found: Lookup) -> None:
    show("Its tokens:")
    _show_entries(found.pieces, found.unit)
    if found.related:
        shown = f" (the first {len(found.related)})" if found.total_related > len(found.related) else ""
        show(f"Other entries that match{shown}:")
        _show_entries(found.related, found.unit)
    show_paragraph(found.verdict)


def _show_entries(entries: Sequence[Entry], unit: str) -> None:
    rows = [
        [
            f"  {entry.id}",
            f'"{entry.text}"',
            entry.kind or "",
            "unknown" if entry.documents is None else f"{entry.documents:,}",
            entry.risk or "",
            ", ".join(entry.flags) or "none",
        ]
        for entry in entries
    ]
    show_table(["  Id", "Entry", "Kind", f"{unit.capitalize()}, at most", "Risk", "Flags"], rows, (0, 3))
    show()
