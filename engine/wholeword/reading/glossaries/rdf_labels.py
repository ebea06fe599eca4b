"""This module reads the labels of a SKOS or OWL vocabulary, with Oxigraph in a child process.

Oxigraph fetches nothing. It expands the XML entities that such files declare, within the child's limits.
"""

import re
from collections.abc import Iterator
from typing import IO, Any

import orjson

from wholeword.processes import Answer

_FIELDS = {
    **{name: name for name in ("prefLabel", "altLabel", "hiddenLabel", "notation", "label", "literalForm")},
    **{f"has{scope}Synonym": "synonym" for scope in ("Exact", "Related", "Broad", "Narrow")},
}
_NOT_CONCEPTS = re.compile("ConceptScheme|Ontology|Axiom|.*Collection|.*Property")
_STATEMENTS_AT_ONCE = 10_000


def _parse_turtle(content: IO[bytes], path: str | None) -> Iterator[Answer]:
    return _parse(content, "trig")


def _parse_xml(content: IO[bytes], path: str | None) -> Iterator[Answer]:
    return _parse(content, "rdf")


def _parse_json(content: IO[bytes], path: str | None) -> Iterator[Answer]:
    return _parse(content, "jsonld")


PARSERS = {"turtle": _parse_turtle, "rdf-xml": _parse_xml, "json-ld": _parse_json}


def _parse(content: IO[bytes], extension: str) -> Iterator[Answer]:
    from pyoxigraph import RdfFormat, parse

    labels = _Labels()
    statements = parse(content, RdfFormat.from_extension(extension), base_iri="file:///", lenient=True)
    try:
        for number, statement in enumerate(statements, 1):
            labels.add(number, statement)
            if number % _STATEMENTS_AT_ONCE == 0:
                yield Answer({})
    except SyntaxError as error:
        yield Answer({"line": error.lineno})
        return
    found = labels.of_concepts()
    for start in range(0, len(found), _STATEMENTS_AT_ONCE):
        part = orjson.dumps(found[start : start + _STATEMENTS_AT_ONCE])
        yield Answer({"obsolete": bool(labels.obsolete)}, part)


class _Labels:
    """This holds the labels until the end, since what a subject is may be said after its label."""

    def __init__(self) -> None:
        self.obsolete: set[Any] = set()
        self._not_concepts: set[Any] = set()
        self._labels: list[tuple[int, Any, str, Any]] = []
        self._literal_forms: dict[Any, Any] = {}

    def add(self, number: int, statement: Any) -> None:
        subject, name, value = statement.subject, _local_name(statement.predicate), statement.object
        if name == "type" and _NOT_CONCEPTS.fullmatch(_local_name(value)):
            self._not_concepts.add(subject)
        elif name == "deprecated" and _local_name(value) in ("true", "1"):
            self.obsolete.add(subject)
        elif name == "literalForm":
            self._literal_forms[subject] = value
        elif name in _FIELDS:
            self._labels.append((number, subject, _FIELDS[name], value))

    def of_concepts(self) -> list[tuple[int, str, str]]:
        # In SKOS, `rdfs:label` names the things around the concepts, such as a licence or a publisher.
        is_skos = any(field == "prefLabel" for _, _, field, _ in self._labels)
        left_out, found = self._not_concepts | self.obsolete, []
        for number, subject, field, value in self._labels:
            # In SKOS-XL, a label is a resource that has the text.
            literal = self._literal_forms.get(value, value)
            if subject not in left_out and hasattr(literal, "language"):
                name = "rdfs:label" if is_skos and field == "label" else field
                found.append(
                    (number, f"{name}@{literal.language}" if literal.language else name, literal.value)
                )
        return found


def _local_name(node: Any) -> str:
    return str(getattr(node, "value", "")).rpartition("#")[2].rpartition("/")[2]
