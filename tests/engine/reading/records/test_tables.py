import csv
import datetime

import pytest

from support.inputs.files import NOTES, delimited, ods, read, read_terms, rows_of, saved, xls, xlsx
from wholeword.errors import ReadError

HEADER, *ROWS = rows_of(NOTES)
LAYOUTS = {
    "title": [["Ward 3, notes for March"], [], HEADER, *ROWS],
    "details of the export": [["Exported", "2024-03-01"], ["Rows", 5], HEADER, *ROWS],
    "empty rows": [[], HEADER, ["", ""], *ROWS[:2], [], *ROWS[2:], [" ", ""]],
    "header in capitals": [[" ID", "TEXT "], *ROWS],
    "header in German": [["Nummer", "Befund"], *ROWS],
    "header again": [HEADER, *ROWS[:2], HEADER, *ROWS[2:]],
    "no header": ROWS,
    "empty columns": [["", *row, ""] for row in [HEADER, *ROWS]],
    "one column": [row[1:] for row in [HEADER, *ROWS]],
    "one column and no header": [row[1:] for row in ROWS],
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("separator", ",;\t|")
def test_any_layout_with_any_separator(layout, separator):
    assert read("notes.csv", delimited(LAYOUTS[layout], separator, quoting=csv.QUOTE_ALL)).texts == NOTES


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("write", [xlsx, xls, ods])
def test_any_layout_in_a_workbook(layout, write):
    assert read("notes", write(LAYOUTS[layout])).texts == NOTES


@pytest.mark.parametrize("write", [xlsx, xls, ods])
def test_rows_and_columns_of_a_sheet_keep_their_numbers(write):
    rows = [[None], [None], *([None, None, text] for text in NOTES), [None, None, None, "x"]]
    result = read("notes", write([[cell or "" for cell in row] for row in rows]), text_field="3")
    assert (result.texts, result.notes["no_text"].positions) == (NOTES, ["row 8"])


def test_numbers_and_dates_in_a_sheet_are_not_taken_for_terms():
    day = datetime.date(2024, 3, 1)
    glossary = read_terms("terms.xlsx", xlsx([[day, True, "naloxone"], [day.replace(day=2), False, 1983]]))
    assert [(term.text, term.category) for term in glossary.terms] == [("naloxone", None), ("1983", None)]


def test_a_sheet_that_spans_billions_of_cells_is_refused_with_the_cause():
    import openpyxl

    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = NOTES[0], "stray"
    with pytest.raises(ReadError, match="stray cells"):
        read("notes.xlsx", saved(book.save))


def test_rows_above_the_table_are_located():
    assert read("notes.csv", delimited(LAYOUTS["title"])).notes["above_table"].positions == ["line 1"]


def test_excel_names_its_separator():
    result = read("notes.csv", "sep=;\r\n" + delimited([HEADER, *ROWS], ";"))
    assert (result.texts, result.file.separator) == (NOTES, ";")


def test_unicode_text_from_excel_is_a_table():
    assert read("notes.txt", delimited(LAYOUTS["header in German"], "\t").encode("utf-16")).texts == NOTES


@pytest.mark.parametrize("header", [[], ["text"], ["Befund"]])
def test_commas_in_a_single_column_without_quotation_marks(header):
    lines = [f"Patient {number} was seen today, and was well." for number in range(9)]
    assert read("notes.csv", "\n".join(header + lines)).texts == lines


def test_a_short_first_note_is_not_a_header():
    lines = ["chest pain at rest", "no acute distress", "review in two weeks"]
    assert read("notes.csv", "\n".join(lines)).texts == lines


def test_a_stray_quotation_mark_does_not_swallow_rows():
    result = read("notes.csv", 'id,text\n1,"He said no\n2,Fever at night\n3,Cough by day\n')
    assert result.texts == ['"He said no', "Fever at night", "Cough by day"]
    assert result.notes["stray_quote"].positions == ["line 2"]


def test_a_row_cut_by_its_own_comma_is_not_read_in_part():
    result = read("notes.csv", "id,text\n1,Fever at night\n2,Cough, then fever\n3,Cough by day\n")
    assert result.texts == ["Fever at night", "Cough by day"]
    assert result.notes["broken_record"].positions == ["line 3"]
    with pytest.raises(ReadError, match="more cells than its header"):
        read("notes.csv", "id,text\n" + "1,Cough, then fever\n" * 5)


def test_a_cell_of_megabytes_is_read_and_the_hosts_csv_limit_is_untouched():
    text = "word " * 2_000_000 + "end"
    assert read("notes.csv", delimited(rows_of([text]))).texts == [text]
    assert csv.field_size_limit() == 128 << 10, "This is Python's default."


def test_sheets_with_other_columns_are_left_out_and_reported():
    result = read(
        "notes.xlsx", xlsx([["About"], ["Made by ward 3"]], [HEADER, *ROWS[:2]], [HEADER, *ROWS[2:]])
    )
    assert result.texts == NOTES
    assert result.notes["sheet_left_out"].positions == ["sheet 1"]
