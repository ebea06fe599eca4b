import json
import subprocess
import sys
from pathlib import Path

import pytest

from support.inputs import files
from support.inputs.files import DOCUMENT_WRITERS, NOTES, RECORD_WRITERS, read
from wholeword.errors import ReadError

PNG = b"\x89PNG\r\n\x1a\n" + bytes(64)


@pytest.mark.parametrize("name", ["notes.{}", "NOTES.{}.BAK", "upload"])
@pytest.mark.parametrize("format", RECORD_WRITERS)
def test_each_record_is_a_document_whatever_the_name(format, name):
    result = read(name.format(format), RECORD_WRITERS[format](NOTES))
    assert result.texts == NOTES
    assert (result.file.format, result.file.text_field, result.file.documents) == (format, "text", 5)
    assert result.summary.warnings == []


@pytest.mark.parametrize("format", DOCUMENT_WRITERS)
def test_a_file_is_one_document_whatever_the_name(format):
    result = read("upload", DOCUMENT_WRITERS[format](NOTES))
    assert result.texts == ["\n\n".join(NOTES)]
    assert (result.file.format, result.file.document) == (format, "file")


@pytest.mark.parametrize(
    "text",
    [
        "[1] Smith v. Jones held that the clause was void.",
        "Dear Sir, Madam\nWe write, as agreed\nThe term has ended, we fear\nPlease reply soon, if able",
        "<unk> stands for a word that is not known.",
        "| drug | dose |\n| --- | --- |\n| given twice a day | 5 mg |\n| given once a day | 2 mg |",
        "BMI was 31 at intake.",
        "one\ttwo\nthree\tfour\nfive\tsix\nseven\teight",
    ],
)
def test_prose_that_resembles_another_format_stays_text(text):
    assert read("note.txt", text).texts == [text]


def test_format_overrides_detection():
    content = files.jsonl(files.records_of(NOTES))
    assert read("notes.jsonl", content, format="text").texts == [content.strip()]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("scan.png", PNG, "is an image"),
        ("scan.txt", b"\xff\xd8\xff\xe0" + bytes(64), "is an image"),
        ("old.doc", b"\xd0\xcf\x11\xe0" + bytes(64), "old Office file"),
        ("locked.xlsx", b"\xd0\xcf\x11\xe0" + bytes(64), "protected by a password"),
        ("broken.xlsx", files.zip_of({"[Content_Types].xml": "", "xl/workbook.xml": "<"}), "damaged"),
        ("letter.rtf", r"{\rtf1 Dear Sir", "cut short"),
        ("box.pst", b"!BDN" + bytes(64), "Outlook mailbox"),
        ("empty.txt", "", "is empty"),
        ("blank.jsonl", "\ufeff \r\n", "is empty"),
        ("program", bytes(range(256)) * 9, "binary data"),
        ("data.jsonl", "version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
        ("header.csv", "id,text\n", "no text"),
        ("broken.pdf", b"%PDF-1.7\nnothing", "damaged"),
        ("broken.parquet", b"PAR1\x15\0\0\0", "damaged"),
        ("cut.json", '[{"text": "one"}, {"text": "tw', "cut short"),
        ("broken.xml", "<a><b>text</a>", "not well-formed XML: mismatched tag, line 1"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_a_refusal_names_the_file_and_the_cause(name, content, cause):
    with pytest.raises(ReadError, match=f"{name} .*{cause}"):
        read(name, content)


def test_a_scanned_pdf_is_refused():
    with pytest.raises(ReadError, match=r"without a text layer.*OCR"):
        read("scan.pdf", files.pdf([None, None]))


def test_scanned_pages_among_others_are_located():
    result = read("mixed.pdf", files.pdf([NOTES[0], None, "", NOTES[1]]))
    assert result.texts == [f"{NOTES[0]}\n\n{NOTES[1]}"]
    assert result.notes["page_without_text"].positions == ["page 2"]


def test_a_pdf_with_a_password_is_refused():
    with pytest.raises(ReadError, match="password"):
        read("locked.pdf", files.pdf(NOTES, password="secret"))


def test_word_gives_tables_and_footers_and_accepts_tracked_changes():
    from docx import Document
    from docx.oxml import parse_xml
    from docx.oxml.ns import nsdecls

    document = Document()
    paragraph = document.add_paragraph("The les")
    paragraph.add_run("see").bold = True
    for change, tag, text in [("del", "delText", " may"), ("ins", "t", " shall pay.")]:
        run = f'<w:r><w:{tag} xml:space="preserve">{text}</w:{tag}></w:r>'
        paragraph._p.append(parse_xml(f"<w:{change} {nsdecls('w')}>{run}</w:{change}>"))
    document.add_table(1, 1).cell(0, 0).text = "Rent"
    document.sections[0].footer.paragraphs[0].text = "Draft"
    assert read("lease.docx", files.saved(document.save)).texts == ["The lessee shall pay.\n\nRent\n\nDraft"]


def test_html_gives_what_a_browser_shows():
    page = "<ul><li>H<sub>2</sub>O &amp;\n   salt<li>caf&eacute;<!-- hidden --></ul><pre>a  b</pre>"
    assert read("page.html", page).texts == ["H2O & salt\ncafé\n\na  b"]


def test_xml_without_records_is_running_text():
    article = "<article><title>On <i>E. coli</i> strains</title><p>It grew&nbsp;fast.</p></article>"
    assert read("article.xml", article).texts == ["On E. coli strains\nIt grew\xa0fast."]


def test_xml_text_beside_the_records_is_reported():
    notes = "".join(f"<n><title>A title of several words</title><body>{t * 2}</body></n>" for t in NOTES[:2])
    result = read("notes.xml", f"<all>{notes}</all>")
    assert result.notes["outside_records"].count == 2
    both = read("notes.xml", f"<all>{notes}</all>", text_field="title,body")
    assert both.texts[0] == f"A title of several words\n\n{NOTES[0] * 2}"


def test_xml_attributes_can_be_the_text():
    rows = f'<rows><row Id="1" Comment="{NOTES[0]}"/><row Id="2" Comment="{NOTES[4]}"/></rows>'
    with pytest.raises(ReadError, match=r"only in attributes.*`comment`"):
        read("rows.xml", rows)
    assert read("rows.xml", rows, text_field="Comment").texts == [NOTES[0], NOTES[4]]


def test_xml_may_name_its_figures():
    patent = '<!DOCTYPE p [<!ENTITY figure SYSTEM "1.tif" NDATA TIF>]><p>A valve.</p>'
    assert read("patent.xml", patent).texts == ["A valve."]


@pytest.mark.parametrize(
    "value",
    [
        NOTES,
        {"version": 1, "data": files.records_of(NOTES)},
        {"export": {"rows": files.records_of(NOTES)}},
        {f"note-{number}": {"text": text} for number, text in enumerate(NOTES)},
        {"id": list(range(5)), "text": NOTES},
        {"id": dict(enumerate(range(5))), "text": dict(enumerate(NOTES))},
    ],
    ids=["strings", "wrapper", "deep wrapper", "by id", "columns", "pandas"],
)
def test_json_in_the_shapes_of_exports(value):
    assert read("notes.json", json.dumps(value)).texts == NOTES


def test_a_wrapper_too_large_to_parse_whole_is_walked():
    texts = [f"{number} " + NOTES[number % 5] * 20 for number in range(2500)]
    assert read("notes.json", json.dumps({"count": 2500, "data": files.records_of(texts)})).texts == texts


def test_parquet_with_nested_fields_and_embeddings():
    records = [{"vector": [0.5] * 8, "note": {"text": text}, "lang": "de"} for text in NOTES]
    result = read("notes.parquet", files.parquet(records, row_group_size=2))
    assert [(document.text, document.language) for document in result.documents] == [(t, "de") for t in NOTES]


def test_libraries_for_other_formats_are_not_imported_for_text():
    program = (
        "import sys; from support.inputs.files import read; read('a.jsonl', '{\"text\": \"one\"}'); "
        "print(sorted({'pyarrow', 'pypdfium2', 'python_calamine', 'chardet', 'pycld2', 'numba'}"
        " & set(sys.modules)))"
    )
    tests = Path(files.__file__).parents[2]
    assert subprocess.check_output([sys.executable, "-c", program], cwd=tests, text=True) == "[]\n"
