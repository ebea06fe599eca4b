import gzip
import json

import pytest

from support.inputs.files import delimited, docx, jsonl, ods, read_terms, xls, xlsx, zip_of
from wholeword.errors import ReadError

ROWS = [
    ["Sjögren", "disease"],
    ["heart failure", "disease"],
    ["naloxone", "drug"],
    ["2,4-dinitrophenol", "drug"],
    ["IL-6", "protein"],
]
TERMS = [term for term, _ in ROWS]
RECORDS = [{"term": term, "category": category} for term, category in ROWS]
LAYOUTS = {
    "header": [["term", "category"], *ROWS],
    "no header": ROWS,
    "title and header": [["Ward 3, March"], [], ["TERM ", "Type"], *ROWS],
    "title and no header": [["Ward 3, March"], [], *ROWS],
    "title just above the terms": [["Cardiology glossary 2024"], *ROWS],
    "comments": [["# Exported 2024-03-01"], *ROWS],
    "other columns": [["Code", "Category", "Name"], *([n, c, t] for n, (t, c) in enumerate(ROWS))],
    "blank rows": [[], *ROWS[:2], ["", ""], *ROWS[2:]],
}
WRITERS = {
    "terms.csv": delimited,
    "semicolons.csv": lambda rows: delimited(rows, ";").encode("cp1252"),
    "terms.tsv": lambda rows: delimited(rows, "\t"),
    "excel.txt": lambda rows: delimited(rows, "\t").encode("utf-16"),
    "terms.xlsx": xlsx,
    "terms.xls": xls,
    "terms.ods": ods,
}


def rows_of(glossary):
    return [[term.text, term.category] for term in glossary.terms]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("name", WRITERS)
def test_tables(name, layout):
    assert rows_of(read_terms(name, WRITERS[name](LAYOUTS[layout]))) == ROWS


@pytest.mark.parametrize("above", [[["Ward 3"], []], [["# Source: ward 3"], ["# Date: 2024"]]])
@pytest.mark.parametrize("name", ["terms.csv", "terms.xlsx"])
def test_a_single_column_may_have_a_title_above_its_header(name, above):
    glossary = read_terms(name, WRITERS[name]([*above, ["Drug name"], *([term] for term in TERMS)]))
    assert [term.text for term in glossary.terms] == TERMS


def test_empty_lines_between_terms_make_no_title():
    terms = ["Abandonment", "Assumed name", "Bailment", "Estoppel"]
    assert [term.text for term in read_terms("terms.txt", "\n\n".join(terms)).terms] == terms


@pytest.mark.parametrize(
    "value",
    [
        RECORDS,
        ROWS,
        dict(ROWS),
        {"version": 2, "terms": RECORDS},
        {"disease": TERMS[:2], "drug": TERMS[2:4], "protein": TERMS[4:]},
    ],
)
def test_json(value):
    assert rows_of(read_terms("terms.json", json.dumps(value))) == ROWS


def test_json_lines_of_any_number():
    assert rows_of(read_terms("terms.jsonl.gz", gzip.compress(jsonl(RECORDS).encode()))) == ROWS
    assert rows_of(read_terms("terms.json", jsonl(RECORDS[:1]))) == ROWS[:1]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("terms.txt", "\n".join(TERMS)),
        ("terms.csv", "\r\n".join(TERMS)),
        ("terms.json", json.dumps(TERMS)),
        ("terms.txt", "\n".join(["Term", *TERMS])),
        ("terms.csv", "\n".join(["Medical Term", *TERMS])),
        ("terms.txt", "\n".join(["Cardiology terms", "", *TERMS])),
        ("terms.md", "## Ward 3\n" + "".join(f"- {term}\n" for term in TERMS)),
        ("terms.txt", "".join(f"{number}. {term}\n" for number, term in enumerate(TERMS, 1))),
        ("terms.txt", "".join(f'"{term}",\n' for term in TERMS)),
        ("terms.txt", "; ".join(TERMS)),
        ("terms.txt", ", ".join(TERMS)),
        ("terms.csv", delimited([TERMS])),
    ],
)
def test_lists_without_categories(name, content):
    assert rows_of(read_terms(name, content)) == [[term, None] for term in TERMS]


@pytest.mark.parametrize("name", ["terms.txt", "terms.csv"])
@pytest.mark.parametrize(
    "terms",
    [
        ["abatement", "term", "tort"],
        ["contract terms", "name", "tort"],
        ["Diabetes, type 2", "gout", "Arthritis, juvenile", "asthma"],
        ["=1+1", "<img src=x onerror=alert(1)>", "NA", "null", "007"],
        ["US", "us", "42 U.S.C. § 1983"],
    ],
)
def test_terms_that_resemble_something_else_are_kept(name, terms):
    assert [term.text for term in read_terms(name, "\n".join(terms)).terms] == terms


def test_categories_after_commas_in_a_text_file():
    assert rows_of(read_terms("terms.txt", delimited(ROWS[:3]))) == ROWS[:3]


def test_stray_spaces_duplicates_and_decomposed_accents_do_not_matter():
    glossary = read_terms("terms.txt", "\ufeff Sjo\u0308gren \n\nheart\xa0 failure\u200b\r\nSjögren\n")
    assert ([term.text for term in glossary.terms], glossary.duplicates) == (TERMS[:2], 1)


def test_a_category_has_one_spelling():
    glossary = read_terms("terms.csv", "term,category\na,drug\nb,Drug.\nc,drug\n")
    assert {term.category for term in glossary.terms} == {"drug"}


def test_an_unclear_column_is_listed_and_can_be_named():
    content = "English,Latin,Category\nheart,cor,organ\nliver,hepar,organ\n"
    with pytest.raises(ReadError, match=r"`English`, `Latin`.*`term_field`"):
        read_terms("terms.csv", content)
    assert rows_of(read_terms("terms.csv", content, term_field="latin")) == [
        ["cor", "organ"],
        ["hepar", "organ"],
    ]


def test_what_is_left_out_is_reported():
    table = f"term,synonym\nnaloxone,Narcan\n{'x' * 600},y\n"
    glossary = read_terms("terms.zip", zip_of({"a.csv": table, "logo.png": b"\x89PNG"}))
    assert rows_of(glossary) == [["naloxone", None]]
    for warning, part in zip(glossary.warnings, ["`synonym`", "line 3", "logo.png"], strict=True):
        assert part in warning


def test_refusals_name_the_cause():
    for content, cause in [("", "is empty"), ("term\n", "no terms"), (docx(TERMS), "DOCX")]:
        with pytest.raises(ReadError, match=cause):
            read_terms("terms", content)


def test_a_list_of_codes_has_its_terms_in_the_description():
    glossary = read_terms("icd.csv", b"code,description\nE11.9,Type 2 diabetes\nI50.9,Heart failure\n")
    assert [term.text for term in glossary.terms] == ["Type 2 diabetes", "Heart failure"]
