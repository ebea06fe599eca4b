"""Exports of record systems, review platforms and annotation tools give their text, or a message."""

import html
import json
import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.inputs.domain_files import fhir_note, message, rtf
from support.inputs.files import NOTES, delimited, jsonl, read, read_terms, zip_of
from wholeword.errors import ReadError

TERMS = [
    "heart failure",
    "furosemide",
    "naloxone",
    "pleural effusion",
    "syncope",
    "metoprolol",
    "gout",
    "rash",
    "ileus",
]
TEXTS = st.lists(
    st.text('ab "\\,;|þ\né', max_size=12).map('She said "no" and {} left.'.format), min_size=2, max_size=5
)


def load_file(rows):
    cells = ([cell.replace("þ", "þþ").replace("\n", "®") for cell in row] for row in rows)
    return "".join("\x14".join(f"þ{cell}þ" for cell in row) + "\r\n" for row in cells)


def with_backslashes(rows):
    return delimited(rows, doublequote=False, escapechar="\\", quoting=1)


@pytest.mark.parametrize(("name", "write"), [("volume.dat", load_file), ("opinions.csv", with_backslashes)])
@settings(max_examples=40)
@given(texts=TEXTS)
def test_tables_with_other_quoting_come_back(name, write, texts):
    rows = [
        ["Bates", "Custodian", "Text"],
        *([f"AB{at:04}", "Roe, Ada", text] for at, text in enumerate(texts)),
    ]
    result = read(name, write(rows), deduplicate=False)
    assert result.texts == texts and result.notes.keys() <= {"not_prose"}


def test_a_backslash_stays_where_it_escapes_nothing():
    texts = ['The path is "C:\\notes\\" on this machine.', 'He wrote \\"no\\" in the margin.']
    assert read("a.csv", delimited([["id", "text"], *enumerate(texts)])).texts == texts
    assert read("a.csv", 'id,text\n1,"He said \\"no\\" to\\nthe offer."\n').texts == [
        'He said "no" to\\nthe offer.'
    ]


def test_a_production_gives_its_text_and_not_its_lists():
    contents = {
        "DATA/volume.dat": load_file([["Bates", "Custodian"], *([f"AB{at}", "Roe"] for at in range(5))]),
        "DATA/volume.opt": "AB1,VOL1,IMAGES\\001\\AB1.tif,Y,,,1\r\n",
        **{f"TEXT/AB{at}.txt": text for at, text in enumerate(NOTES)},
    }
    assert read("production.zip", zip_of(contents)).texts == NOTES


def test_an_annotation_that_quotes_a_name_is_not_a_document():
    tags = "".join(f'<NAME start="0" end="3" text="Roe{at}"/>' for at in range(3))
    assert read("1.xml", f"<note><TEXT>{NOTES[0]}</TEXT><TAGS>{tags}</TAGS></note>").texts == NOTES[:1]


def test_xml_with_its_prose_in_attributes_asks_for_the_field():
    items = "".join(f'<ItemData Value="{html.escape(text)}"/>' for text in NOTES[:2])
    content = f"<ODM><StudyName>Heart study</StudyName>{items}</ODM>"
    with pytest.raises(ReadError, match=r"in attributes.*`value`"):
        read("study.xml", content)
    assert read("study.xml", content, text_field="Value").texts == NOTES[:2]


def test_a_table_in_xml_names_its_column_of_text():
    rows = "".join(f"<Row><Name>Roe</Name><Impression>{html.escape(it)}</Impression></Row>" for it in NOTES)
    assert "`impression`" in read("a.xml", f"<Export>{rows}</Export>").notes["all_columns"].message
    assert read("a.xml", f"<Export>{rows.replace('Name', 'Title')}</Export>").notes == {}


def test_a_workbook_that_is_a_web_page_gets_a_note():
    assert (
        "all_columns" in read("report.xls", f"<table><tr><td>Roe</td><td>{NOTES[0]}</td></tr></table>").notes
    )


def test_a_word_document_saved_as_xml_is_read_as_word_shows_it():
    runs = "<w:r><w:t>Given furo</w:t></w:r><w:r><w:t>semide</w:t></w:r><w:r><w:vanish/><w:t>Roe</w:t></w:r>"
    result = read("a.xml", f'<w:wordDocument xmlns:w="urn:word"><w:p>{runs}</w:p></w:wordDocument>')
    assert (result.texts, list(result.notes)) == (["Given furosemide"], ["hidden_text"])


def test_words_deep_in_a_record_become_sentences():
    words = [["She", "took", "naloxone", "."], ["He", "woke", "."]]
    for sentences in (words, [{"tokens": [{"orth": it} for it in own]} for own in words]):
        assert read("a.jsonl", jsonl([{"sentences": sentences}])).texts == ["She took naloxone. He woke."]


def test_apple_mail_gives_its_message_alone():
    mail = message(NOTES[0])
    mail.add_attachment("let page = load();", subtype="javascript")
    content = b"%-10d\n%s<?xml?><plist><key>flags</key></plist>" % (len(mail.as_bytes()), mail.as_bytes())
    assert read("12.emlx", content).texts == NOTES[:1]


@pytest.mark.parametrize("protocol", [2, 5])
def test_a_pickle_is_not_taken_for_text(protocol):
    with pytest.raises(ReadError, match=r"is a pickle.*from memory"):
        read("notes.pkl", pickle.dumps(NOTES, protocol))


def test_questions_and_answers_offer_their_context_too():
    asked = [{"question": "Who was it that gave the dose?", "answers": [{"text": "Roe"}]}] * 9
    with pytest.raises(ReadError, match="`context`"):
        read("a.jsonl", jsonl({"context": text, "qas": asked} for text in NOTES))


def test_the_encoding_applies_to_an_attachment_that_declares_none():
    text = "Pacjent zażył lek w Łodzi."
    content = jsonl([fhir_note(text.encode("iso8859-2")), fhir_note(NOTES[0])])
    result = read("a.ndjson", content, encoding="iso-8859-2")
    assert (result.texts, result.notes) == ([text, NOTES[0]], {})


@pytest.mark.parametrize(("kind", "text"), [("text/html", "<p>Gave naloxone.</p>"), ("text/rtf", rtf(NOTES))])
def test_keep_markup_applies_to_an_attachment(kind, text):
    assert read("a.ndjson", jsonl([fhir_note(text, kind)]), keep_markup=True).texts == [text]


GLOSSARIES = {
    "llt.asc": "".join(f"1000{at}123${term}$1000{at}999$$$Y$\n" for at, term in enumerate(TERMS)),
    "iate.csv": "E_ID|T_TERM|T_TYPE\n" + "".join(f"10{at}|{term}|Term\n" for at, term in enumerate(TERMS)),
    "patterns.jsonl": jsonl({"label": "PROBLEM", "pattern": term} for term in TERMS),
    "synonyms.csv": delimited(
        [["code", "terms"], ["I50", " | ".join(TERMS[:4])], ["R55", "|".join(TERMS[4:])]]
    ),
    "value-set.json": json.dumps(
        {
            "resourceType": "ValueSet",
            "expansion": {"contains": [{"code": f"84{at}7", "display": it} for at, it in enumerate(TERMS)]},
        }
    ),
}


@pytest.mark.parametrize("name", GLOSSARIES)
def test_an_export_of_a_terminology_gives_its_terms(name):
    assert [term.text for term in read_terms(name, GLOSSARIES[name]).terms] == TERMS


@pytest.mark.parametrize(
    ("second_line", "cause"),
    [
        ("{} (disorder)", "end alike"),
        ("Doctors often speak of {} today.", "sentences"),
        ("{}* OR x", "syntax"),
    ],
)
def test_a_fault_in_every_other_line_gets_a_warning(second_line, cause):
    content = "".join(f"{term}\n{second_line.format(term)}\n" for term in TERMS)
    assert any(cause in warning for warning in read_terms("terms.txt", content).warnings)
