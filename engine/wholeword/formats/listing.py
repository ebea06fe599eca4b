"""A model's entries and merges as the files list them.

There are tens of thousands, so each list is made as one text, without a Python object for each line.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import orjson

MERGES_HEADER = "#version"
"""The library skips a line of merges that starts so."""

_ALL_BUT_CONTROLS = bytes(range(0x20, 0x100))


@dataclass(frozen=True)
class Listing:
    entries: Sequence[str]
    """In the order of their ids."""
    ids: Sequence[int]
    lefts: Sequence[str]
    rights: Sequence[str]
    results: Sequence[str]

    @cached_property
    def vocab_json(self) -> bytes:
        # Imported here, since the API reads tokenizers too and does without Numba.
        from wholeword.formats.exports.numbered_lines import json_members

        if lines := _escaped("\n".join([*self.entries, ""]).encode(), len(self.entries)):
            return b"{%s}" % json_members(lines, self.ids)
        return orjson.dumps(dict(zip(self.entries, self.ids, strict=True)))

    @cached_property
    def merge_lines(self) -> bytes | None:
        """Each merge after a line break, with a space between its parts. None if that would be misread."""
        pieces = ["\n", "", " ", ""] * len(self.lefts)
        pieces[1::4], pieces[3::4] = self.lefts, self.rights
        lines = "".join(pieces).encode()
        is_clear = lines.count(b" ") == lines.count(b"\n") == len(self.lefts)
        return lines if is_clear and f"\n{MERGES_HEADER}".encode() not in lines else None

    @property
    def merges_json(self) -> bytes:
        """As lines where those can hold them, since the library loads pairs slower, in twice the memory."""
        if not self.merge_lines:
            return orjson.dumps(list(zip(self.lefts, self.rights, strict=True)))
        if lines := _escaped(self.merge_lines, len(self.lefts)):
            return b'["%s"]' % lines[1:].replace(b"\n", b'","')
        return orjson.dumps(self.merge_lines[1:].decode().split("\n"))

    @cached_property
    def merged_ids(self) -> list[int]:
        """Of the entry that each merge makes; -1 if it is missing."""
        # Usually they are the last entries, and seeing that is quicker than looking each one up.
        first = len(self.entries) - len(self.results)
        if self.entries[first:] == self.results:
            return list(self.ids[first:])
        ids = dict(zip(self.entries, self.ids, strict=True))
        return [ids.get(result, -1) for result in self.results]


def _escaped(lines: bytes, line_breaks: int) -> bytes | None:
    """Each line as it stands inside a JSON string. None if there are control characters besides those."""
    if len(lines.translate(None, _ALL_BUT_CONTROLS)) != line_breaks:
        return None
    return lines.replace(b"\\", b"\\\\").replace(b'"', b'\\"')
