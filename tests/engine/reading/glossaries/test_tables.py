"""Headers are found by the rows below them, and columns by their cells."""

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.inputs.files import delimited, read_terms, xlsx
from wholeword.errors import ReadError

DRUGS = ["naloxone", "furosemide", "bumetanide", "metoprolol", "atenolol"]
BRANDS = ["Narcan", "Lasix", "Bumex", "Lopressor", "Tenormin"]
CLASSES = ["antidote", "diuretic", "diuretic", "beta blocker", "beta blocker"]
DIAGNOSES = ["Heart failure", "Cholera, unspecified", "Atrial fibrillation", "Gout", "Myocardial infarction"]
CODES = ["I50.9", "A00.9", "I48.91", "M10", "I21.9"]
SHORT = ["HF", "COPD", "AF", "DVT", "MI"]
LONG = ["heart failure", "chronic lung disease", "atrial fibrillation", "deep vein thrombosis", "infarction"]
DEFINITIONS = [f"A medicine that is given as treatment number {number}" for number in range(5)]


def mixed(*columns):
    return [cell for row in zip(*columns, strict=True) for cell in row]


def rows(*columns):
    return list(map(list, zip(*columns, strict=True)))


def texts(*arguments, **options):
    return [term.text for term in read_terms(*arguments, **options).terms]


def titled(terms):
    return list(map(str.capitalize, terms))


TABLES = {
    "Drug name": ([DRUGS], DRUGS),
    "Preferred name": ([BRANDS], BRANDS),
    "Wirkstoff": ([DRUGS], DRUGS),
    "Kürzel": ([SHORT], SHORT),
    "active_ingredient": ([DRUGS], DRUGS),
    "0": ([DRUGS], DRUGS),
    "ICD-10 Code|Diagnosis": ([CODES, DIAGNOSES], DIAGNOSES),
    "ICD10|Bezeichnung": ([CODES, DIAGNOSES], DIAGNOSES),
    "|Substanz": ([range(5), DRUGS], DRUGS),
    "Lægemiddel|Gruppe": ([DRUGS, CLASSES], DRUGS),
    "Medicine|What it does": ([titled(DRUGS), DEFINITIONS], titled(DRUGS)),
    "Generic name|Brand name|Drug class": ([DRUGS, BRANDS, CLASSES], mixed(DRUGS, BRANDS)),
    "Generic Name|Brand Name|Drug Class": (
        [titled(DRUGS), BRANDS, titled(CLASSES)],
        mixed(titled(DRUGS), BRANDS),
    ),
    "Abbreviation|Full form": ([SHORT, LONG], mixed(SHORT, LONG)),
    "Abbreviation|Full Form": (
        [["bid", "prn", "po", "tid", "qhs"], LONG],
        mixed(["bid", "prn", "po", "tid", "qhs"], LONG),
    ),
    "Diagnosis|Dose": ([DIAGNOSES, [f"{number}.5 mg" for number in range(5)]], DIAGNOSES),
    "Sigle|Développé": ([SHORT, LONG], mixed(SHORT, LONG)),
    "concept_id|concept_name|domain_id": ([range(100, 105), DRUGS, ["Drug"] * 5], DRUGS),
    "concept|label": ([CODES, DIAGNOSES], DIAGNOSES),
}
WRITERS = {
    "terms.csv": delimited,
    "terms.tsv": lambda table: delimited([["Ward 3 glossary"], [], *table], "\t"),
    "terms.md": lambda table: "".join(
        f"| {' | '.join(map(str, row))} |\n" for row in [table[0], ["---"] * len(table[0]), *table[1:]]
    ),
}


@pytest.mark.parametrize("header", TABLES)
@pytest.mark.parametrize("name", WRITERS)
def test_a_header_is_known_by_the_rows_below_it(name, header):
    columns, terms = TABLES[header]
    assert texts(name, WRITERS[name]([header.split("|"), *rows(*columns)])) == terms


def test_a_workbook_gives_names_and_classes():
    glossary = read_terms(
        "a.xlsx", xlsx([["Generic name", "Brand name", "Drug class"], *rows(DRUGS, BRANDS, CLASSES)])
    )
    assert [(term.text, term.category) for term in glossary.terms][:2] == [
        ("naloxone", "antidote"),
        ("Narcan", "antidote"),
    ]
    assert any("`Generic name`, `Brand name`" in warning for warning in glossary.warnings)


@pytest.mark.parametrize(
    ("columns", "terms"),
    [
        ([DIAGNOSES], DIAGNOSES),
        ([["Parkinson disease", *DRUGS]], ["Parkinson disease", *DRUGS]),
        ([["Addison", *sorted(DRUGS)]], ["Addison", *sorted(DRUGS)]),
        ([["trade name", "tort", "lien"]], ["trade name", "tort", "lien"]),
        ([CODES, DIAGNOSES], DIAGNOSES),
        ([DRUGS, CLASSES], DRUGS),
        ([DRUGS, DEFINITIONS], DRUGS),
        ([SHORT, LONG], mixed(SHORT, LONG)),
    ],
)
def test_a_first_row_like_the_others_is_kept(columns, terms):
    assert texts("terms.csv", delimited(rows(*columns))) == terms


def test_a_doubtful_first_line_is_kept_with_a_warning_until_it_is_named():
    content = "\n".join(["Wirkstoff", *DRUGS[:3]])
    assert "if it is a heading" in read_terms("terms.txt", content).warnings[0]
    assert texts("terms.txt", content, term_field="Wirkstoff") == DRUGS[:3]


@pytest.mark.parametrize("header", [[], [["Substanz", "Präparat"]]])
def test_an_unclear_column_is_asked_for_and_has_a_number(header):
    content = delimited([*header, *rows(DRUGS, BRANDS)])
    with pytest.raises(ReadError, match=r"Several fields.*`term_field`"):
        read_terms("terms.csv", content)
    assert texts("terms.csv", content, term_field="2") == BRANDS


def test_a_long_heading_is_offered_and_chosen_in_full():
    heading = "Name of the product as it is sold in the United States, if any"
    content = delimited([["Substance", heading], *rows(DRUGS, BRANDS)])
    with pytest.raises(ReadError, match=heading):
        read_terms("terms.csv", content)
    assert texts("terms.csv", content, term_field=heading) == BRANDS


@pytest.mark.parametrize("layout", ["{:8}{}", "{} {}", "{} - {}", "{}: {}", "{}|{}", "{}\t{}", "{1};{0}"])
@pytest.mark.parametrize("header", [[], [("Code", "Description")]])
def test_a_code_list_gives_its_descriptions(layout, header):
    lines = [layout.format(*row) for row in [*header, *rows(CODES, DIAGNOSES)]]
    assert texts("codes.txt", "\n".join(lines)) == DIAGNOSES


def test_the_headings_between_lists_are_left_out():
    assert texts("terms.yaml", "drugs:\n  - naloxone\n  - statin\ndiseases:\n  - gout\n") == [
        "naloxone",
        "statin",
        "gout",
    ]


def test_terms_before_their_definitions():
    assert (
        texts("terms.txt", "".join(f"- {term}: {text}\n" for term, text in rows(DRUGS, DEFINITIONS))) == DRUGS
    )


@pytest.mark.parametrize("orient", ["columns", "index", "records", "split", "table", "values", "parquet"])
def test_a_table_as_pandas_writes_it(orient):
    table = pd.DataFrame({"code": CODES, "drug": DRUGS, "category": CLASSES})
    content = table.to_parquet() if orient == "parquet" else table.to_json(orient=orient)
    assert [[term.text, term.category] for term in read_terms("a.json", content).terms] == rows(
        DRUGS, CLASSES
    )


def test_columns_of_unequal_length():
    content = '{"term": {"0": "gout", "1": "lien", "last": "tort"}, "category": {"0": "disease"}}'
    assert texts("terms.json", content) == ["gout", "lien", "tort"]


def test_a_column_as_pandas_writes_it():
    for column in (pd.Series(DRUGS), pd.Series(DRUGS, CODES), pd.DataFrame({"term": DRUGS})):
        assert texts("terms.json", column.to_json()) == DRUGS


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("a.txt", "naloxone\ngout\n", {"term_field": "drug"}),
        ("a.txt", "naloxone\ngout\n", {"term_field": "2"}),
        ("a.txt", "naloxone; gout; tort; lien", {"term_field": "drug"}),
        ("a.json", '["naloxone"]', {"term_field": "drug"}),
        ("a.json", '{"naloxone": "drug"}', {"term_field": "name"}),
        ("a.json", '{"drug": ["naloxone"]}', {"term_field": "name"}),
        ("a.xlsx", xlsx([["term"], ["gout"]]), {"encoding": "cp1252"}),
    ],
    ids=range(7),
)
def test_an_option_that_cannot_be_obeyed_is_refused(name, content, options):
    with pytest.raises(ReadError, match=f"`{next(iter(options))}`"):
        read_terms(name, content, **options)


@pytest.mark.parametrize(
    ("terms", "doubt"),
    [
        (CODES, "numbers or codes"),
        (["17", "18", "19"], "numbers or codes"),
        ([f"<li>{term}</li>" for term in DRUGS], "markup"),
        ([*(f"{term}|{brand}" for term, brand in rows(DRUGS, BRANDS)), "gout", "tort"], "whole rows"),
        ([f"{term} ({code})" for term, code in rows(DIAGNOSES, CODES)], "a code beside them"),
        ([f"{term} {count}" for count, term in enumerate(DRUGS)], "a code beside them"),
        ([f"{text}." for text in DEFINITIONS], "sentences"),
        ([f"{term}, {brand}" for term, brand in rows(DRUGS, BRANDS)], "lines of synonyms"),
        ([f"MH = {term}" for term in DRUGS], "begin alike"),
        ([f"{term} (substance)" for term in DRUGS], "end alike"),
    ],
)
def test_what_does_not_look_like_terms_is_warned_of(terms, doubt):
    content = "\n".join(terms)
    assert any(doubt in warning for warning in read_terms("terms.txt", content).warnings)
    assert not any(doubt in warning for warning in read_terms("terms.txt", content, term_field="*").warnings)


@pytest.mark.parametrize(
    "terms",
    [
        DIAGNOSES,
        SHORT,
        [f"{name} syndrome" for name in BRANDS],
        ["IL-6", "HbA1c", "BRCA1", "TP53", "COVID-19", "5-HT3 antagonist"],
        ["42 U.S.C. § 1983", "28 U.S.C. § 1331", "18 U.S.C. § 922(g)", "Rule 12(b)(6)"],
        ["心不全", "糖尿病", "高血圧"],
    ],
)
def test_ordinary_terms_get_no_warning(terms):
    glossary = read_terms("terms.txt", "\n".join(terms))
    assert ([term.text for term in glossary.terms], glossary.warnings) == (terms, [])


def test_a_file_that_is_nearly_all_skipped_is_refused():
    with pytest.raises(ReadError, match="Nearly all"):
        read_terms("terms.txt", "gout\n" + f"{'a long note ' * 50}\n" * 20)


@settings(max_examples=60)
@given(
    terms=st.lists(st.text("bdgkmouéß", min_size=4, max_size=9), min_size=3, max_size=8, unique=True),
    headings=st.lists(
        st.text("FHJ", min_size=1, max_size=1).map("{}xyz".format), min_size=2, max_size=2, unique=True
    ),
    has_header=st.booleans(),
    order=st.sampled_from([1, -1]),
    separator=st.sampled_from(",;\t|"),
)
def test_words_beside_codes_are_found_under_any_headings(terms, headings, has_header, order, separator):
    table = [headings] * has_header + [[f"X{number:03}.1", term] for number, term in enumerate(terms)]
    assert texts("terms.txt", delimited([row[::order] for row in table], separator)) == terms
