"""This module reads the notes in FHIR resources. Names, codes and the rest of a resource are left out."""

import binascii
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import orjson

from wholeword.errors import ReadError
from wholeword.reading.files import Batch, OpenFile
from wholeword.reading.parsers.attachments import Attachments
from wholeword.reading.parsers.domain.fhir_xml import xml_resources
from wholeword.reading.parsers.json_records import json_lines, json_records
from wholeword.reading.records.documents import Records, in_groups, read_records
from wholeword.reading.sniffing import is_json_lines
from wholeword.reading.streams.decoding import preview

_RESOURCE = re.compile(r'"resourceType"\s*:\s*"[A-Z][A-Za-z]+"')
# Other systems call a field `resourceType` too.
_FHIR_SIGN = re.compile(
    r'"(?:coding|attachment|presentedForm|reference|fullUrl|birthDate|conclusion|family)"\s*:|hl7\.org/fhir'
    r'|"resourceType"\s*:\s*"(?:Binary|Bundle|Patient|Observation|Composition|DocumentReference)"'
)
_LEADING_ATTACHMENT = re.compile(
    r'"(?:attachment|presentedForm)"\s*:[\s\[]*\{\s*"contentType"\s*:\s*"[^"]*",\s*"data"\s*:\s*"[^"]*+\Z'
)
_XML_ROOT = re.compile(r"""(?:\s++|<[?!][^<>]*+>)*+<\w+\s[^<>]*?xmlns=["']http://hl7\.org/fhir["']""")
_CHARSET = re.compile(r'charset="?([\w.:-]+)', re.IGNORECASE)
_ATTACHMENT_KEYS = {"attachment", "presentedForm", "contentAttachment", "valueAttachment"}
_FREE_TEXT_KEYS = ("conclusion", "valueString", "contentString")
_NOT_NOTES = {"extension", "modifierExtension", "meta", "photo", "signature", "coding", "identifier"}
_URL_SAFE = str.maketrans("-_", "+/")


def is_fhir(start: str) -> bool:
    """Judge a file of JSON or XML by its start."""
    if start.startswith("<"):
        return bool(_XML_ROOT.match(start))
    if not (_RESOURCE.search(start) and _FHIR_SIGN.search(start)):
        # With its keys sorted, a resource gives its type only after a long attachment.
        return bool(_LEADING_ATTACHMENT.search(start))
    # A record of another kind may hold a resource in one of its fields.
    with suppress(orjson.JSONDecodeError):
        return all("resourceType" in each for each in _resources(orjson.loads(start.partition("\n")[0])))
    return True


def read_fhir(file: OpenFile, attachments: Attachments) -> Iterator[Batch]:
    start = preview(file).lstrip()
    if start.startswith("<"):
        groups, unit = xml_resources(file), "record"
    elif is_json_lines(start, file.suffix):
        groups, unit = json_lines(file), "line"
    else:
        groups, unit = json_records(file), "record"
    notes = _Notes(file, attachments, unit)
    if file.options.text_field:
        return read_records(file, map(notes.decoded, groups), unit)
    return read_records(file, notes.records(groups), unit, ("note",))


class _Notes:
    def __init__(self, file: OpenFile, attachments: Attachments, unit: str) -> None:
        self._file, self._attachments, self._unit = file, attachments, unit

    def records(self, groups: Iterable[Records]) -> Iterator[Records]:
        """Yield a copy of the resource for each of its notes, so that its other fields can be named."""
        found = False
        for group in groups:
            for records in in_groups(
                (number, resource | {"note": text})
                for number, record in group
                for resource in _resources(record)
                for text in self._texts(resource, number)
            ):
                found = found or bool(records)
                yield records
        if not found and not self._file.faults("broken_record"):
            raise ReadError(
                f"{self._file.name} is FHIR, but none of its resources holds a note that can be read.",
                "Export DocumentReference or DiagnosticReport with the attached data, or set `text_field`.",
            )

    def decoded(self, group: Records) -> Records:
        """Return the resources with the text of each attachment in place of its Base64."""
        resources = [(number, resource) for number, record in group for resource in _resources(record)]
        for number, resource in resources:
            for key, node in _nodes(resource):
                if _is_attachment(key, node) and "data" in node:
                    node["data"] = "\n\n".join(self._attached(node, number))
        return resources

    def _texts(self, resource: dict[str, Any], number: int) -> Iterator[str]:
        """Yield each attachment, and then the text that was typed into the resource itself."""
        typed = []
        for key, node in _nodes(resource):
            if _is_attachment(key, node):
                yield from self._attached(node, number)
            elif key == "note":
                typed.append(node.get("text"))
            elif key == "section" and isinstance(node.get("text"), dict):
                typed += self._attachments.texts(
                    str(node["text"].get("div", "")).encode(errors="replace"), "", "text/html"
                )
            else:
                typed += [node[name] for name in _FREE_TEXT_KEYS if name in node]
        if text := "\n\n".join(each for each in typed if isinstance(each, str) and each):
            yield text

    def _attached(self, attachment: dict[str, Any], number: int) -> Iterable[str]:
        position, data = f"{self._unit} {number:,}", attachment.get("data")
        if not isinstance(data, str):
            self._file.fault("attachment_missing", position)
            return ()
        try:
            content = binascii.a2b_base64(
                (data.translate(_URL_SAFE) if "-" in data or "_" in data else data) + "=="
            )
        except ValueError:
            self._file.fault("attachment_left_out", position)
            return ()
        media_type = str(attachment.get("contentType") or "text/plain")
        charset = _CHARSET.search(media_type)
        return self._attachments.texts(
            content, position, media_type.partition(";")[0].strip().lower(), charset and charset[1]
        )


def _resources(record: Any) -> Iterator[dict[str, Any]]:
    """Yield the resource, or those of a bundle or of one of its entries."""
    if isinstance(record, list):
        for item in record:
            yield from _resources(item)
    elif isinstance(record, dict):
        inner = record.get("entry") if record.get("resourceType") == "Bundle" else record.get("resource")
        yield from _resources(inner) if isinstance(inner, dict | list) else [record]


def _nodes(value: dict[str, Any], key: str = "") -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield every object in a resource, with the key under which it stands."""
    yield key, value
    for name, inner in value.items():
        if type(inner) is not str and name not in _NOT_NOTES:
            for item in inner if type(inner) is list else (inner,):
                if type(item) is dict:
                    yield from _nodes(item, name)


def _is_attachment(key: str, node: dict[str, Any]) -> bool:
    return key in _ATTACHMENT_KEYS or ("contentType" in node and "data" in node)
