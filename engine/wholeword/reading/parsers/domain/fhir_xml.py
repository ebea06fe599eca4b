"""This module reads FHIR's XML as the resources that its JSON would give."""

import html
from collections.abc import Iterator
from typing import Any

from wholeword.reading.files import OpenFile
from wholeword.reading.parsers.xml_documents import parse_xml
from wholeword.reading.records.documents import Records
from wholeword.reading.streams.decoding import utf8_blocks


def xml_resources(file: OpenFile) -> Iterator[Records]:
    builder, read = _ResourceBuilder(file), 0
    for _ in parse_xml(file, utf8_blocks(file), builder):
        resources, builder.finished = builder.finished, []
        yield list(enumerate(resources, read + 1))
        read += len(resources)


class _ResourceBuilder:
    """This gives resources in XML the form that they have in JSON, one entry of a bundle at a time."""

    def __init__(self, file: OpenFile) -> None:
        self.finished: list[dict[str, Any]] = []
        self._file = file
        self._open: list[dict[str, Any]] = []
        self._narrative: list[str] = []
        self._narrative_depth = self._size = self._values = 0

    def start(self, name: str, attributes: dict[str, str]) -> None:
        self._count(len(name) + len(attributes.get("value", "")))
        if self._narrative_depth or name == "div":
            self._narrative_depth += 1
            self._narrative.append(f"<{name}>")
        else:
            self._open.append({"": attributes["value"]} if "value" in attributes else {})

    def text(self, text: str) -> None:
        if self._narrative_depth:
            self._count(len(text))
            self._narrative.append(html.escape(text))

    def end(self, name: str) -> None:
        if self._narrative_depth:
            self._narrative_depth -= 1
            self._narrative.append(f"</{name}>")
            if not self._narrative_depth and self._open:
                self._open[-1]["div"], self._narrative = "".join(self._narrative), []
            return
        node = self._open.pop() | ({"resourceType": name} if name[:1].isupper() else {})
        if not self._open or (len(self._open) == 1 and name == "entry" and "resource" in node):
            self.finished.append(node)
            self._size = self._values = 0
        elif name[:1].isupper():
            self._open[-1] |= node
        elif name not in self._open[-1]:
            self._open[-1][name] = node.get("", node)
        elif isinstance(earlier := self._open[-1][name], list):
            earlier.append(node.get("", node))
        else:
            self._open[-1][name] = [earlier, node.get("", node)]

    def _count(self, size: int) -> None:
        self._size, self._values = self._size + size, self._values + 1
        if self._size > self._file.limits.max_document_bytes:
            raise self._file.too_large("A resource")
        if self._values > self._file.limits.max_record_values:
            raise self._file.too_many_values("a resource with too many values")
