import datetime
import io
import zipfile

import pytest

from support.inputs import files
from support.inputs.domain_files import SURNAME, message, rtf, word_package
from support.inputs.files import NOTES, read, rows_of, saved, zip_of
from wholeword.errors import LimitError, ReadError
from wholeword.reading.parsers.office.symbol_fonts import symbol_text

FONTS = (
    r"{\fonttbl{\f0 Arial;}{\f1\fcharset2{\*\panose 05}Symbol;}{\f2\fcharset204 Cyr;}{\f3\fcharset128 Jp;}}"
)


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


@pytest.mark.parametrize("encoding", ["ascii", "utf-8-sig", "utf-16"])
def test_rtf_is_one_document_whatever_the_name(encoding):
    result = read("letter.doc", rtf(NOTES).encode(encoding))
    assert (result.file.format, result.texts, result.notes) == ("rtf", ["\n\n".join(NOTES)], {})


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        (r"50 {\f1 m}g", "50 μg"),
        (r"50 {\f1\u-3987\'6d}g", "50 μg"),
        (r'50 {\field{\*\fldinst SYMBOL 109 \\f "Symbol" \\s 12}{\fldrslt\f1 m}}g', "50 μg"),
        (r"\f2\'e4\'ee\'e7\'e0 \f3\'83e\'83\'58\plain  \'e9", "доза テス é"),
        (r"\uc2\u945\'83\'bf, {\uc0\u946 } \u947??", "α, β γ"),
        (r'{\field{\*\fldinst HYPERLINK "http://example.org"}{\fldrslt the rule}}', "the rule"),
        (r"It{\footnote See below.} is {\deleted not }due.", "It is due.\n\nSee below."),
        (r"{\shp{\*\shpinst{\sp{\sn a}{\sv 1}}{\shptxt A box}}{\shprslt A box}}Text", "Text\n\nA box"),
        (r"a{\pict\bin3 }}}}b\cell c\cell\row d", "ab\tc\nd"),
        ("Sjögren", "Sjögren"),
    ],
)
def test_rtf_gives_what_a_word_processor_shows(written, shown):
    assert read("a.rtf", rf"{{\rtf1\ansi\deff0{FONTS}{written}}}").texts == [shown]


def test_rtf_is_held_to_the_limits():
    with pytest.raises(LimitError, match="WHOLEWORD_MAX_NESTING_DEPTH"):
        read("a.rtf", r"{\rtf1" + "{" * 1000)
    with pytest.raises(LimitError, match="WHOLEWORD_MAX_DOCUMENT_BYTES"):
        read("a.rtf", rtf(NOTES), {"max_document_bytes": 100})


def test_the_symbol_font_agrees_with_reportlab():
    from reportlab.pdfbase.rl_codecs import RL_Codecs

    RL_Codecs.register()
    codes = bytes([*range(0x20, 0x60), *range(0x61, 0x7F), *range(0xA1, 0xBD), *range(0xBF, 0xD2)])
    expected = codes.decode("symbol").translate(str.maketrans("\u2206\u2126\xb5", "ΔΩμ"))
    assert symbol_text(None, "Symbol", codes.decode("latin-1")) == expected


def test_word_keeps_symbols_and_positional_tabs():
    body = run("50 ") + '<w:r><w:sym w:font="Symbol" w:char="F06D"/></w:r>' + run("g TNF-")
    body += run("a", '<w:rFonts w:ascii="Symbol"/>') + "<w:r><w:ptab/></w:r>" + run("end")
    body += '<w:r><w:sym w:font="Webdings" w:char="F021"/></w:r>' + run("apart")
    result = read("a.docx", word_package(f"<w:p>{body}</w:p>"))
    assert (result.texts, list(result.notes)) == (["50 μg TNF-α\tend apart"], ["symbols_left_out"])


def test_word_gives_its_embedded_parts():
    relationship = '<Relationships><Relationship Type="x/aFChunk" Target="/b.dat"/></Relationships>'
    parts = {
        "b.dat": rtf(NOTES[:1]),
        "word/afchunk.html": files.web_page(NOTES[1:2]),
        "word/afchunk2.mht": message(files.web_page(NOTES[2:3]), subtype="html").as_bytes(),
        "word/_rels/document.xml.rels": relationship,
    }
    assert read("a.docx", word_package(f"<w:p>{run('Top')}</w:p>", parts)).texts == [
        "\n\n".join(["Top", *NOTES[:3]])
    ]


def test_a_package_is_known_by_its_content_types():

    def without_folder(content, folder):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            parts = {
                name: archive.read(name).replace(f"{folder}/".encode(), b"") for name in archive.namelist()
            }
        return zip_of({name.removeprefix(f"{folder}/"): part for name, part in parts.items()})

    workbook = without_folder(files.xlsx(rows_of(NOTES)), "xl")
    assert read("upload", workbook).texts == read("upload", zip_of({"a": workbook})).texts == NOTES
    assert read("upload", without_folder(files.docx(NOTES[:1]), "word")).texts == NOTES[:1]


def test_a_workbook_from_a_minimal_writer():
    rows = "".join(f'<row><c t="inlineStr"><is><t>{text}</t></is></c></row>' for text in ("text", NOTES[0]))
    sheet = '<Relationship Id="1" Type="a/worksheet" Target="a.xml"/>'
    parts = {
        "[Content_Types].xml": "<Types/>",
        "xl/workbook.xml": '<workbook xmlns:r="r"><sheets><sheet name="a" r:id="1"/></sheets></workbook>',
        "xl/_rels/workbook.xml.rels": f"<Relationships>{sheet}</Relationships>",
        "xl/a.xml": f"<worksheet>{rows}</worksheet>",
    }
    assert read("a.xlsx", zip_of(parts)).texts == NOTES[:1]


def test_a_pdf_keeps_the_hyphens_that_belong_to_words():
    lines = "IL-\n6, non-\nHodgkin, HIV-\npositive, x-\nray, hyper-\ntension, "
    lines += "AGREE-\nMENT, long-term, long-\nterm."
    expected = "IL-6, non-Hodgkin, HIV-positive, x-ray, hypertension, AGREEMENT, long-term, long-term."
    assert read("a.pdf", files.pdf([lines])).texts == [expected]


def test_a_scan_with_only_a_cover_sheet_is_refused():
    with pytest.raises(ReadError, match="without a text layer on 12 of its 13 pages"):
        read("a.pdf", files.pdf(["Fax cover", *[None] * 12]))


HIDING_STYLE = '<styles><style styleId="Aside"><rPr><vanish/></rPr></style></styles>'
IN_HIDING_STYLE = '<w:rStyle w:val="Aside"/>'
HIDDEN_TEXT = {
    "a.docx": word_package(f"<w:p>{run('Rent ')}{run(SURNAME, '<w:vanish/>')}{run('is due.')}</w:p>"),
    "style.docx": word_package(
        f"<w:p>{run(SURNAME, IN_HIDING_STYLE)}{run('Rent is due.')}</w:p>",
        {"word/styles.xml": HIDING_STYLE},
    ),
    "a.rtf": rf"{{\rtf1 Rent \v {SURNAME}\v0 is due.}}",
    "style.html": f'<div style="display: none"><div>A</div>{SURNAME}</div>Rent is due.',
    "open.html": f"<ul><li hidden>{SURNAME}<li hidden><b>{SURNAME}</ul><p hidden>{SURNAME}<p>Rent is due.",
    "class.html": f"<style>.a{{display:none}} @media print{{.b{{display:none}}}}</style>"
    f'<i class="a">{SURNAME}</i><i class="b">Rent is due.</i>',
}


@pytest.mark.parametrize("name", HIDDEN_TEXT)
def test_hidden_text_is_left_out_with_a_note(name):
    result = read(name, HIDDEN_TEXT[name])
    assert (result.texts, list(result.notes)) == (["Rent is due."], ["hidden_text"])


def test_hidden_sheets_are_left_out_and_hidden_rows_are_reported():
    import openpyxl

    book = openpyxl.Workbook()
    for sheet, texts in [(book.active, NOTES), (book.create_sheet(), [f"{SURNAME} was seen today."])]:
        for row in rows_of(texts):
            sheet.append(row)
    sheet.sheet_state = "hidden"
    book.active.row_dimensions[2].hidden = True
    result = read("a.xlsx", saved(book.save))
    assert (result.texts, list(result.notes)) == (NOTES, ["hidden_sheet", "hidden_cells"])


def test_hidden_rows_of_an_old_workbook_are_reported():
    import xlwt

    book = xlwt.Workbook()
    sheet = book.add_sheet("a")
    sheet.write(0, 0, NOTES[0])
    sheet.row(0).hidden = True
    assert list(read("a.xls", saved(book.save)).notes) == ["hidden_cells"]


def test_invisible_text_of_a_pdf_is_reported():
    from reportlab.pdfgen.canvas import Canvas

    def write(file):
        canvas = Canvas(file)
        canvas.drawString(50, 700, NOTES[0], mode=3)
        canvas.save()

    assert read("a.pdf", saved(write)).notes["invisible_text"].positions == ["page 1"]


@pytest.mark.parametrize("format", ["parquet", "arrow file", "arrow stream"])
def test_columns_with_times_that_python_cannot_hold(format):
    import pyarrow
    from pyarrow import ipc, parquet

    # Neither Python nor pandas can hold this day, and the time has nanoseconds.
    kind = pyarrow.struct({"day": pyarrow.date32(), "at": pyarrow.timestamp("ns"), "text": pyarrow.string()})
    visits = [[{"day": 2**30, "at": 1_000_000_001, "text": text}] for text in NOTES]
    table = pyarrow.table(
        {"seen": [datetime.date.min] * 5, "visits": pyarrow.array(visits, pyarrow.list_(kind))}
    )
    writer = {"parquet": parquet.ParquetWriter, "arrow file": ipc.new_file, "arrow stream": ipc.new_stream}[
        format
    ]

    def write(file):
        with writer(file, table.schema) as opened:
            opened.write_table(table)

    result = read("upload", saved(write), text_field="2")
    assert (result.file.format, result.texts) == (format.split()[0], NOTES)
