"""A term list -> a glossary."""

import unicodedata

from wholeword.corpus.glossary import Glossary, Term
from wholeword.corpus.reading.decoding import utf8_blocks
from wholeword.corpus.reading.files import OpenFile
from wholeword.corpus.reading.options import parse_read_options
from wholeword.corpus.reading.source import Source
from wholeword.corpus.reading.streams import Meter
from wholeword.corpus.reading.unpacking import unpack
from wholeword.errors import ReadError
from wholeword.limits import Limits


def read_glossary(
    source: Source, limits: Limits, encoding: str | None = None, term_field: str | None = None
) -> Glossary:
    lines: list[str] = []
    for file in unpack(source, parse_read_options({"encoding": encoding}), Meter(limits)):
        if isinstance(file, OpenFile):
            lines += unicodedata.normalize("NFC", b"".join(utf8_blocks(file)).decode()).splitlines()
    terms = dict.fromkeys(filter(None, (" ".join(line.split()) for line in lines)))
    if not terms:
        raise ReadError(f"{source.name} holds no terms.", "Put one term on each line.")
    return Glossary(terms=[Term(text=text) for text in terms])
