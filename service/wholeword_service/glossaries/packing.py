"""Turn a glossary into what the database stores. A child may run this, so it imports no database."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import orjson

from wholeword.corpus.glossary import Glossary
from wholeword.limits import Limits
from wholeword.processes import Answer
from wholeword.reading.glossaries import read_glossary
from wholeword.reading.source import Source
from wholeword_service.tables.stored import pack


def pack_glossary(glossary: Glossary) -> Answer:
    """Return the columns of the glossary's row, and the table of its terms."""
    terms = glossary.terms
    categories = Counter(term.category for term in terms if term.category)
    rows = ({"id": index, "text": term.text, "category": term.category} for index, term in enumerate(terms))
    columns = {"term_count": len(terms), "categories": categories, "warnings": glossary.warnings}
    return Answer(columns, pack(map(orjson.dumps, rows)))


def read_and_pack(
    _: IO[bytes], name: str, path: str, limits: dict[str, Any], encoding: str | None, term_field: str | None
) -> Iterator[Answer]:
    yield pack_glossary(read_glossary(Source(name, Path(path)), Limits(**limits), encoding, term_field))
