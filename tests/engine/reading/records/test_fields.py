import base64
import json

import pytest

from support.inputs.files import NOTES, jsonl, read, records_of
from wholeword.errors import ReadError


@pytest.mark.parametrize("field", ["Text", "body", "abstract", "NOTE_TEXT", "Befund"])
def test_the_text_is_found(field):
    result = read("notes.jsonl", jsonl({**each, "date": "2024-03-01"} for each in records_of(NOTES, field)))
    assert (result.texts, result.file.text_field) == (NOTES, field)


@pytest.mark.parametrize(
    ("record", "listed"),
    [
        ({"body": NOTES[0], "abstract": NOTES[1]}, "`body`, `abstract`"),
        ({"question": NOTES[0], "answer": NOTES[1]}, "`question`, `answer`"),
        ({"content": "pdf", "report": NOTES[0]}, "`content`, `report`"),
        ({"context": NOTES[0], "answers": {"text": ["5 µg"]}}, "`answers.text`, `context`"),
        ({"id": 1, "date": "2024-03-01", "ward": "B3"}, "`id`, `date`, `ward`"),
        ({"id": 1, "date": "2024-03-01"}, "`id`, `date`"),
    ],
)
def test_an_unclear_choice_lists_the_fields(record, listed):
    with pytest.raises(ReadError, match="`text_field`") as refusal:
        read("notes.jsonl", jsonl([record] * 3))
    assert listed in str(refusal.value)
    assert "Sjögren" not in str(refusal.value)


def test_text_without_spaces_is_found():
    texts = ["ACGT" * 30, "TTAG" * 30]
    assert read("genes.jsonl", jsonl({"gene": "BRCA1", "sequence": text} for text in texts)).texts == texts


def test_prose_that_is_left_out_is_reported_and_can_be_added():
    content = jsonl([{"title": "A case of fever", "text": NOTES[0]}])
    assert "`title`" in read("notes.jsonl", content).summary.warnings[0]
    assert read("notes.jsonl", content, text_field="title,text").texts == [f"A case of fever\n\n{NOTES[0]}"]


def test_an_unknown_field_lists_the_known_ones():
    with pytest.raises(ReadError, match=r"no field `bdy`.*`id`, `body`"):
        read("notes.jsonl", jsonl(records_of(NOTES, "body")), text_field="bdy")


@pytest.mark.parametrize("options", [{}, {"text_field": "visit.note.text"}])
def test_nested_fields(options):
    content = jsonl({"visit": {"ward": "B3", "note": {"text": text}}} for text in NOTES)
    assert read("notes.jsonl", content, **options).texts == NOTES


@pytest.mark.parametrize("options", [{}, {"text_field": "messages"}])
def test_a_chat_is_one_document_without_its_roles(options):
    messages = [
        {"role": "user", "content": [{"type": "text", "text": NOTES[0]}, {"type": "image", "url": "a.png"}]},
        {"role": "assistant", "content": None},
        {"role": "assistant", "content": NOTES[1]},
    ]
    assert read("chat.jsonl", jsonl([{"messages": messages}]), **options).texts == ["\n\n".join(NOTES[:2])]


def test_one_broken_line_in_a_large_file_is_skipped_and_located():
    texts = [f"{number}: {NOTES[0]}" for number in range(20_000)]
    content = jsonl(records_of(texts[:15_000])) + '{"text": "cut sh\n' + jsonl(records_of(texts[15_000:]))
    result = read("notes.jsonl", content)
    assert result.texts == texts
    assert result.summary.warnings == [
        "notes.jsonl: Records that cannot be parsed were skipped (1: line 15,001)."
    ]
    with pytest.raises(ReadError, match="first at line 15,001"):
        read("notes.jsonl", content, strict=True)


def test_mostly_broken_lines_are_refused():
    with pytest.raises(ReadError, match="not valid JSONL, first at line 1"):
        read("notes.jsonl", "\n".join(map(repr, records_of(NOTES))))


def test_records_without_text_are_located():
    result = read("notes.jsonl", jsonl([{"text": NOTES[0]}, {"text": None}, {"id": 3}, {"text": " "}]))
    assert result.texts == NOTES[:1]
    assert result.notes["no_text"].positions == ["line 2", "line 3", "line 4"]


def test_small_mistakes_in_json_lose_nothing():
    content = '// export\n[{"text": "one\ttwo", "score": NaN,},\n {"text": "three"},\n]'
    assert read("notes.json", content).texts == ["one\ttwo", "three"]


@pytest.mark.parametrize(
    "write", [jsonl, lambda records: json.dumps(records).encode()], ids=["lines", "array"]
)
def test_a_field_that_only_later_records_have_can_be_named(write):
    early = [f"An early note, number {number}." for number in range(300)]
    content = write([*({"text": text} for text in early), *({"visit": {"Body": text}} for text in NOTES)])
    assert read("notes.json", content, text_field="visit.body").texts == NOTES
    assert read("notes.json", content, text_field="text,visit.body", strict=True).texts == [*early, *NOTES]
    for wanted in ("bdy", "text,bdy"):
        with pytest.raises(ReadError, match="no field `bdy`"):
            read("notes.json", content, text_field=wanted)


def test_prose_that_only_later_records_have_is_reported():
    records = [{"title": f"A note of day {day}", "note": NOTES[0] if day > 300 else ""} for day in range(320)]
    [warning] = read("notes.jsonl", jsonl(records)).summary.warnings
    assert "Only `title` was read, but later records have text in `note`" in warning


def test_base64_is_not_taken_for_text():
    encoded = [base64.b64encode(text.encode()).decode() for text in NOTES]
    content = jsonl({"content": [{"attachment": {"data": data}}]} for data in encoded)
    with pytest.raises(ReadError, match="holds Base64"):
        read("DocumentReference.ndjson", content)
    assert read("DocumentReference.ndjson", content, text_field="data").texts == encoded
