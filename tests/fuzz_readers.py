"""This program fuzzes the readers, guided by coverage: `python tests/fuzz_readers.py [libFuzzer's flags]`.

Any exception but a `WholewordError` is a finding, and so is a document that is not normalised, valid text.
PDF, Parquet, Arrow and workbooks are left out: their parsers are not ours, and run in a process of their own.
"""

import bz2
import gzip
import io
import json
import lzma
import sys
import tempfile
import unicodedata
import zipfile
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["wholeword"]):
    from support.inputs import domain_files, files, vocabularies
    from wholeword.errors import WholewordError
    from wholeword.reading.glossaries.rdf_labels import PARSERS
    from wholeword.reading.glossaries.vocabularies import SIGNATURES
    from wholeword.reading.streams import byte_streams

DEFAULT_FLAGS = ["-max_total_time=60", "-seed=1", "-timeout=10", "-rss_limit_mb=1024", "-max_len=2048"]
SUFFIXES = ["txt", "jsonl", "json", "csv", "tsv", "html", "xml", "zip", "docx"]
OPTIONS = [
    *({"document": unit} for unit in ("auto", "file", "passage", "paragraph", "line")),
    *({"encoding": name} for name in ("utf-16", "shift_jis", "cp1252")),
    {"text_field": "text,id"},
    {"text_field": "2,data"},
    {"group_field": "id"},
    {"strict": True},
    {"detect_languages": True},
]
GLOSSARY = len(OPTIONS)
TERM_FIELDS = [None, None, None, "2", "name"]
BLOCK_SIZES = [byte_streams.BLOCK_BYTES, 64, 7]
LIMITS = {"max_unpacked_bytes": 1 << 20, "max_document_bytes": 1 << 16}

NATIVE_SIGNATURES = (b"%PDF-", b"PAR1", b"ARROW1", b"\xff\xff\xff\xff", b"\xd0\xcf\x11\xe0")

WORD = (
    "<w:body><w:p><w:r><w:t>Naloxone</w:t><w:tab/><w:br/><w:sym w:font='Symbol' w:char='F06D'/></w:r>"
    "<w:r><w:rFonts w:ascii='Symbol'/><w:vanish/><w:t>a</w:t></w:r></w:p><w:moveFrom/></w:body>"
)
RTF = (
    r"{\rtf1\ansicpg932\deff0{\fonttbl{\f0\fcharset128 A;}{\f1 Symbol;}}\uc2\u-3987?? \'83e{\f1 m}{\v a}"
    r'{\footnote b}{\field{\*\fldinst SYMBOL 109 \\f "Symbol"}{\fldrslt m}}{\pict\bin1 x}\par}'
)
HIDING_PAGE = '<html><style>.a{display:none}</style><ul><li hidden>a<li class="a"><b>b</ul><p>c</html>'


def packaged(suffix, content):
    """Checksums would stop nearly every change to a zip, so the part is changed and then packed."""
    if suffix != "docx":
        return content
    return files.zip_of({"[Content_Types].xml": "", "word/document.xml": content}, zipfile.ZIP_STORED)


def rdf_syntax(content):
    text = content.decode("utf-8-sig", "replace")
    return next((syntax for syntax in PARSERS if SIGNATURES[syntax].search(text)), None)


def read_one(data):
    """The first three bytes choose the file's name, the options and the size of blocks."""
    if len(data) < 3 or any(signature in data for signature in NATIVE_SIGNATURES):
        return
    suffix, choice = SUFFIXES[data[0] % len(SUFFIXES)], data[1] % (len(OPTIONS) + 1)
    byte_streams.BLOCK_BYTES = BLOCK_SIZES[data[2] % len(BLOCK_SIZES)]
    name, content = f"fuzzed.{suffix}", packaged(suffix, data[3:])
    if choice == GLOSSARY and (syntax := rdf_syntax(content)):
        # Starting a child for each input would be too slow. XML's entities are safe only in one.
        list(PARSERS[syntax](io.BytesIO(content.replace(b"<!ENTITY", b"")), None))
        return
    with suppress(WholewordError):
        if choice == GLOSSARY:
            glossary = files.read_terms(
                name, content, LIMITS, term_field=TERM_FIELDS[data[2] % len(TERM_FIELDS)]
            )
            result, texts = glossary, [term.text for term in glossary.terms]
        else:
            result = files.read(name, content, LIMITS, **OPTIONS[choice])
            result, texts = result.summary, result.texts
        result.model_dump_json()
        for text in texts:
            assert text and "\r" not in text and unicodedata.is_normalized("NFC", text), ascii(text)


def seeds():
    notes = files.NOTES[:3]
    lines = files.jsonl({"id": 1, "lang": "en", "text": text} for text in notes)
    yield from ((suffix, files.RECORD_WRITERS[suffix](notes)) for suffix in ("json", "csv", "tsv", "xml"))
    yield from [("jsonl", lines), ("html", files.web_page(notes)), ("txt", "\r\n\r\n".join(notes))]
    yield from (("txt", notes[0].encode(encoding)) for encoding in ("utf-16", "cp1252"))
    yield "txt", "Ward terms\n- naloxone\n- Sjo\u0308gren\n- \u1112\u1161\u11ab\n"
    yield "csv", "sep=;\nTitle;\n;\nterm;category\nnaloxone;drug\n"
    yield "json", json.dumps({"data": [{"messages": [{"content": [{"type": "text", "text": notes[0]}]}]}]})
    yield "json", json.dumps({"text": {"0": notes[0]}, "drugs": ["naloxone", {"term": "statin"}]})
    yield from (("txt", write({"gout": ["podagra"]})) for write in vocabularies.WRITERS.values())
    yield "txt", "Code     Name\nI50.9    Heart failure\nM10      Gout\nI21      MI: infarction\n"
    yield "txt", "| Sigle | Brand name |\n|---|---|\n| MI | heart attack |\n| HF | 5 mg |\n"
    yield "json", json.dumps({"columns": ["term"], "data": [["gout"]], "0": {"0": "a", "1": [1]}})
    yield "json", json.dumps({"term": {"0": "gout"}, "type": {"0": "a"}})
    yield from [("docx", WORD), ("xml", f'<w:wordDocument xmlns:w="a">{WORD}</w:wordDocument>')]
    yield "txt", "þBatesþ\x14þTextþ\r\nþA1þ\x14þShe þþ took®it today.þ\r\n"
    yield "csv", 'id,text\n1,"He said \\"no\\" to\\nit \\\\"\n'
    yield "txt", "1001$gout$1$\n1002$rash$2$\n1003$a|b$3$\n"
    yield "xml", "<a>" + f'<r v="{notes[0]}"><n>Roe</n><i>{notes[0]}</i></r>' * 3 + "</a>"
    yield from (("txt", write(notes[:2])) for write in domain_files.WRITERS.values())
    yield from [("txt", RTF), ("html", HIDING_PAGE), ("json", domain_files.fhir_bundle(notes[:1]))]
    yield "jsonl", files.jsonl({"text": text} for text in (RTF, HIDING_PAGE, "A <i>b</i> &amp; c"))
    yield "txt", domain_files.hl7_message(r"OBX|1|ED|||^text^HTML^Hex^3c703e61", "NTE|1||\\XE9\\\\.sp2\\a~b")
    yield "txt", "# text = A b.\n1\tA\ta\tDET\n2-3\tb\t_\t_\n2\tb\tb\tX\n3\t.\t.\tPUNCT\n"
    yield "xml", "<bill><num>1</num><num>2</num><heading>A</heading><text>b</text><text>c</text></bill>"
    yield "xml", domain_files.fhir_xml(notes[:2])
    yield "csv", 'Word,Tag\nShe,O\n",",O\nIL-6,B-Gene\n.,O\n,\nA,O\n'
    mail = domain_files.message(notes[0], "Café", cte="quoted-printable")
    mail.add_alternative(HIDING_PAGE, subtype="html")
    mail.add_attachment(lines.encode(), "application", "json", filename="é.jsonl")
    yield "txt", mail.as_bytes()
    yield from [("zip", files.zip_of({"a.jsonl": lines})), ("zip", files.tar_of({"a.jsonl": lines})[:2040])]
    yield from (("jsonl", codec.compress(lines.encode())) for codec in (gzip, bz2, lzma))


def main():
    with tempfile.TemporaryDirectory(prefix="wholeword-fuzz-") as folder:
        for number, (suffix, content) in enumerate(seeds()):
            for choice in (0, GLOSSARY):
                prefix = bytes([SUFFIXES.index(suffix), choice, number])
                Path(folder, f"{number}-{choice}").write_bytes(prefix + files.as_bytes(content))
        # A path on the command line is a finding to run again.
        paths = [] if any(not argument.startswith("-") for argument in sys.argv[1:]) else [folder]
        atheris.Setup([sys.argv[0], *DEFAULT_FLAGS, *sys.argv[1:], *paths], read_one)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
