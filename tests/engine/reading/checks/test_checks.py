import json
import random

import pytest

from support.corpora import clinical_notes
from support.inputs import files
from support.inputs.domain_files import WRITERS, encoded, rtf
from support.inputs.files import NOTES, delimited, jsonl, read, records_of, rows_of, tar_of, zip_of
from wholeword.errors import ReadError
from wholeword.limits import Limits
from wholeword.reading.local import open_corpus
from wholeword.reading.options import ReadOptions
from wholeword.reading.read import check_source

PNG = b"\x89PNG\r\n"
BIBTEX = "@article{{a,\n  title = {{{}}},\n  year = {{2024}},\n  journal = {{Ward News}}\n}}\n"
NOT_PROSE = {
    "tags": "".join(f"<DOC>\n<DOCNO>1</DOCNO>\n<TEXT>{text}</TEXT>\n</DOC>\n" for text in NOTES),
    "Base64": "The scan follows.\n" + "\n".join(encoded(random.Random(at).randbytes(57)) for at in range(9)),
    "backslashes": "".join(f"\\subsection{{Case}}\\noindent\\textbf{{{text}}}\\par\n" for text in NOTES),
    "keys and values": "Export\n" + "\n".join(map(repr, records_of(NOTES))),
    "field codes": "".join(map(BIBTEX.format, NOTES)),
    "time codes": "".join(f"1\n00:00:01,000 --> 00:00:02,000\n{text}\n\n" for text in NOTES),
    "delimiters": "ISA*00*WARD*01~GS*HC*SENDER*RECEIVER~NM1*IL*1*ROE*ADA~CLM*A37*500~" * 4,
    "headers": "".join(f"WARC/1.0\nWARC-Type: conversion\nContent-Length: 5\n\n{text}\n" for text in NOTES),
    "annotated corpus": " ".join(f"{word}/NN" for word in " ".join(NOTES).split()),
    "dump of a database": "-- Dump\n\nINSERT INTO notes VALUES " + ", ".join(f"({text!r})" for text in NOTES),
    "control characters": "".join(f"\x12\x01{text}" for text in NOTES),
    "escapes": "\\r\\n".join(NOTES),
    "values of JSON or Python": "\n".join(repr(text.encode("ascii", "ignore")) for text in NOTES),
    "transcripts": "".join(f"{at:>9}   Q. Where were you on that day?\n\n" for at in range(1, 26)),
    "single words": "\n".join(" ".join(NOTES).split()),
    "numbers": "0.125 3.75 1200 88.5 17 0.004\n" * 9,
}
PROSE = [
    "\n".join(NOTES),
    "HPI: Cough.\nPMH: None.\nROS: Negative.\nBP: 120/80\nHR: 72\nA/P: Rest, fluids; review in 2 days.\n" * 4,
    "Q. Where were you?\nA. At home.\n" * 8,
    "<PERSON> was seen on [**2024-03-01**] by <DOCTOR>, and CRP was <5 but >2.\n" * 3,
    "患者因发热住院,三天以后出院,没有发现其他的问题。" * 9,
    "See 42 U.S.C. § 1983; Roe v. Doe, 410 F.3d 113, 116 (2d Cir. 2005), for $1,250,000.\n" * 3,
    "ACGTTGCA" * 40,
    "".join(f"{at}. Continue the diuretic, and weigh her daily.\n" for at in range(1, 12)),
    "\n".join(["患者因发热住院。", "三天以后出院。"] * 9),
]


def read_together(folder, contents, **options):
    for name, content in contents.items():
        (folder / name).write_bytes(files.as_bytes(content))
    with open_corpus([folder / name for name in contents], ReadOptions(**options), Limits()) as corpus:
        return [document.text for shard in corpus.shards() for document in shard]


@pytest.mark.parametrize("sign", NOT_PROSE)
def test_text_that_is_not_prose_gets_a_warning(sign):
    [warning] = read("export.txt", NOT_PROSE[sign]).summary.warnings
    assert "does not look like prose" in warning and sign in warning


@pytest.mark.parametrize("format", ["hl7", "medline", "ris", "edgar", "conll", "fhir"])
def test_a_known_format_that_is_read_as_text_gets_the_warning_too(format):
    assert "`format`" in read("export", WRITERS[format](NOTES), format="text").notes["not_prose"].message


@pytest.mark.parametrize("text", PROSE, ids=range(len(PROSE)))
def test_prose_gets_no_warning(text):
    assert read("note.txt", text).summary.warnings == []


def test_data_late_in_a_large_file_is_noticed():
    content = "\n".join(clinical_notes(300)) + "\n" + encoded(random.Random(1).randbytes(200_000))
    assert "Base64" in read("notes.txt", content).notes["not_prose"].message


def test_a_field_that_is_not_prose_names_the_option_for_fields():
    result = read("a.jsonl", jsonl(records_of(map(encoded, NOTES), "data")), text_field="data")
    assert "`text_field`" in result.notes["not_prose"].message


@pytest.mark.parametrize("write", [files.web_page, rtf])
def test_markup_in_a_field_gives_its_visible_text(write):
    marked_up = [write([text]).strip() for text in NOTES]
    content = jsonl({"plain_text": "", "source": text} for text in marked_up)
    assert read("a.jsonl", content).texts == NOTES
    assert read("a.jsonl", content, keep_markup=True).texts == marked_up


def test_a_few_tags_in_plain_text_take_nothing_else_with_them():
    texts = ["<PERSON> had <i>E. coli</i> &amp; a<b.\nHome.", "Write `<b>bold</b>` for bold."]
    assert read("a.jsonl", jsonl(records_of(texts))).texts == ["<PERSON> had E. coli & a<b.\nHome.", texts[1]]


def test_in_a_field_of_plain_text_only_whole_pages_are_converted():
    texts = [*clinical_notes(60), "The tag </b> ends bold type."]
    assert read("a.jsonl", jsonl(records_of([*texts, "<p>A page.</p>"]))).texts == [*texts, "A page."]


def test_nearly_all_files_skipped_is_a_failure():
    scans = {f"{number}.png": PNG for number in range(20)}
    with pytest.raises(ReadError, match=r"Nearly all files were skipped \(20 of 21\).*OCR"):
        read("case.zip", zip_of(scans | {"readme.txt": NOTES[0]}))
    assert read("case.zip", zip_of(scans | {"a.jsonl": jsonl(records_of(NOTES))})).texts == NOTES


def test_nearly_all_records_empty_is_a_failure_unless_the_field_was_named():
    content = jsonl(records_of([NOTES[0], *[""] * 30]))
    with pytest.raises(ReadError, match=r"Nearly all records were skipped: 30 of a\.jsonl"):
        read("a.jsonl", content)
    assert read("a.jsonl", content, text_field="text").texts == NOTES[:1]


@pytest.mark.parametrize(
    ("name", "content", "option"),
    [
        ("a.txt", NOTES[0], {"text_field": "body"}),
        ("a.html", files.web_page(NOTES), {"language_field": "lang"}),
        ("a.html", files.web_page(NOTES), {"keep_markup": True}),
        ("a.docx", files.docx(NOTES), {"encoding": "cp1252"}),
        ("a.docx", files.docx(NOTES), {"format": "text"}),
    ],
    ids=lambda value: next(iter(value)) if isinstance(value, dict) else "",
)
def test_an_option_that_applies_to_no_file_is_refused(name, content, option, tmp_path):
    refusal = f"`{next(iter(option))}` applies only to"
    with pytest.raises(ReadError, match=refusal):
        check_source(files.source_of(tmp_path, name, content), ReadOptions(**option), Limits())
    with pytest.raises(ReadError, match=refusal):
        read("all.zip", zip_of({name: content}), **option)


def test_tsv_is_split_at_tabs_alone():
    assert read("a.csv", "text\nfever,cough\nrash,itch\n", format="tsv").texts == ["fever,cough", "rash,itch"]


def test_files_with_different_text_columns_are_read_together(tmp_path):
    contents = {
        "a.csv": delimited(
            [["findings", "plan"], [NOTES[0], "Review in a week"], [NOTES[1], "Home by noon"]]
        ),
        "b.jsonl": jsonl([{"clause": NOTES[2], "title": "Lease of the mill"}]),
        "c.xml": f"<all><n><story>{NOTES[4]}</story></n></all>",
        "d.txt": NOTES[3],
    }
    texts = read_together(tmp_path, contents, text_field="findings,clause,story")
    assert texts == [*NOTES[:3], NOTES[4], NOTES[3]]
    with pytest.raises(ReadError, match="no field `stroy`"):
        read_together(tmp_path, contents, text_field="findings,clause,story,stroy")
    with pytest.raises(ReadError, match=r"b\.jsonl has no field `findings`.*the field of each"):
        read_together(tmp_path, contents, text_field="findings")


QUESTIONS = [
    "In your own words, what happened on the ward?",
    "What should we do better the next time you come?",
]
SURVEY = [["Respondent", *QUESTIONS], *([at, text, text[::-1]] for at, text in enumerate(NOTES, 1))]
SURVEY_WRITERS = {
    "csv": delimited,
    "jsonl": lambda rows: jsonl(dict(zip(rows[0], row, strict=True)) for row in rows[1:]),
}


@pytest.mark.parametrize("format", SURVEY_WRITERS)
def test_a_column_is_chosen_by_its_full_heading_or_its_number(format):
    content = SURVEY_WRITERS[format](SURVEY)
    with pytest.raises(ReadError) as refusal:
        read(f"a.{format}", content)
    assert all(f"`{question}`" in str(refusal.value) for question in QUESTIONS)
    for wanted in (QUESTIONS[0], "2"):
        result = read(f"a.{format}", content, text_field=wanted)
        assert (result.texts, result.file.text_field) == (NOTES, QUESTIONS[0])


def test_text_that_only_stands_where_a_heading_would_is_not_quoted():
    rows = [["Ada", "Roe", "ward", text] for text in NOTES]
    for name, content in [
        ("a.csv", delimited(rows)),
        ("a.jsonl", jsonl([{NOTES[0]: NOTES[1], "b": NOTES[3]}])),
    ]:
        with pytest.raises(ReadError, match="no field") as refusal:
            read(name, content, text_field="9")
        assert "Sjögren" not in str(refusal.value)


@pytest.mark.parametrize("copies", [1, 3000], ids=["parsed whole", "walked"])
def test_records_by_id_keep_their_fields(copies):
    records = {
        at: {"question": "Was it so today?", "contexts": [text] * 2} for at, text in enumerate(NOTES * copies)
    }
    with pytest.raises(ReadError, match="`contexts`, `question`"):
        read("a.json", json.dumps(records))
    expected = [f"Was it so today?\n\n{text}\n\n{text}" for text in NOTES]
    assert read("a.json", json.dumps(records), text_field="question,contexts").texts == expected


def test_annotations_beside_the_text_are_left_out(tmp_path):
    contents = {"a.ann": "T1\tDrug 0 7\tSjögren\n", "a.txt": NOTES[0], "b.ann": "", "b.txt": NOTES[1]}
    result = read("brat.tar", tar_of(contents), strict=True)
    assert (result.texts, result.summary.warnings) == (
        NOTES[:2],
        ["Files that hold annotations were left out (2)."],
    )
    assert read_together(tmp_path, contents) == NOTES[:2]
    check_source(files.source_of(tmp_path, "b.ann", ""), ReadOptions(), Limits(), among_others=True)
    with pytest.raises(ReadError, match="holds annotations"):
        read("a.ann", contents["a.ann"])


def test_a_book_gives_its_chapters_alone():
    parts = {
        "mimetype": "application/epub+zip",
        "a.css": "p { margin: 0 }",
        "a.xhtml": files.web_page(NOTES[:1]),
    }
    assert read("book.epub", zip_of(parts)).texts == NOTES[:1]


def test_a_saved_dataset_gives_its_rows_and_not_its_metadata(tmp_path):
    import datasets

    rows = datasets.Dataset.from_list(
        [dict(zip(("id", "text"), row, strict=True)) for row in rows_of(NOTES)[1:]]
    )
    datasets.DatasetDict(train=rows).save_to_disk(tmp_path)
    # Mapping leaves a cache file in the folder.
    datasets.load_from_disk(tmp_path).map(lambda row: {"text": row["text"].upper()})
    with open_corpus([tmp_path], ReadOptions(), Limits()) as corpus:
        assert [document.text for shard in corpus.shards() for document in shard] == NOTES
        assert corpus.summary.warnings == ["Files that hold a dataset's metadata or cache were left out (4)."]
