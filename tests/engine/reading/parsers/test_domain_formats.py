import json

import pytest

from support.inputs import files
from support.inputs.domain_files import (
    ONE_LINE_FORMATS,
    SURNAME,
    WRITERS,
    encoded,
    fhir_bundle,
    fhir_note,
    fhir_xml,
    hl7_message,
    message,
    rtf,
)
from support.inputs.files import NOTES, jsonl, read, zip_of
from wholeword.errors import LimitError, ReadError

LINES = [" ".join(text.split()) for text in NOTES]
SAVED_AS = {
    "as written": lambda content: content.encode(),
    "CRLF": lambda content: content.replace("\r", "\n").replace("\n", "\r\n").encode(),
    "UTF-16": lambda content: content.encode("utf-16"),
    "a mark and an empty line": lambda content: f"\ufeff\n{content}".encode(),
}


@pytest.mark.parametrize("saving", SAVED_AS)
@pytest.mark.parametrize("format", WRITERS)
def test_only_the_text_is_read_whatever_the_name(format, saving):
    texts = LINES if format in ONE_LINE_FORMATS else NOTES
    result = read("export.txt", SAVED_AS[saving](WRITERS[format](texts)))
    assert (result.file.format, result.texts) == (format, texts)
    assert set(result.notes) <= {"data_left_out"}


@pytest.mark.parametrize("format", WRITERS)
def test_a_record_is_held_to_the_limit_on_documents(format):
    content = WRITERS[format]([LINES[0], "a word " * 3000])
    with pytest.raises(LimitError, match="WHOLEWORD_MAX_DOCUMENT_BYTES"):
        read("export", content, {"max_document_bytes": 10_000})


@pytest.mark.parametrize(("format", "field"), [("fhir", "subject.reference"), ("hl7", "PID-3")])
def test_notes_are_grouped_by_patient(format, field):
    assert read("export", WRITERS[format](NOTES), group_field=field).summary.groups == 3


@pytest.mark.parametrize("options", [{}, {"text_field": "content.attachment.data"}])
def test_fhir_attachments_of_any_type(options):
    attachments = [
        (NOTES[0].encode("cp1252"), "text/plain; charset=ISO-8859-1"),
        (files.web_page(NOTES[1:2]), "text/html"),
        (rtf(NOTES[2:3]), "application/rtf"),
        (files.pdf(NOTES[3:4]), "application/pdf"),
        (NOTES[4].encode("utf-16"), "text/plain"),
        (b"\x89PNG\r\n", "image/png"),
    ]
    result = read("notes.ndjson", jsonl(fhir_note(*each) for each in attachments), **options)
    assert result.texts == NOTES
    assert result.notes["attachment_left_out"].positions == ["line 6"]


@pytest.mark.parametrize("copies", [1, 3000], ids=["parsed whole", "walked"])
def test_a_fhir_bundle(copies):
    assert read("bundle.json", fhir_bundle(NOTES * copies)).texts == NOTES


def test_fhir_as_xml():
    assert read("bundle.xml", fhir_xml(NOTES)).texts == NOTES
    section = "<section><text><div><p>K &lt; 4</p><p>Rest.</p></div></text></section>"
    composition = f'<Composition xmlns="http://hl7.org/fhir">{section * 2}</Composition>'
    assert read("a.xml", composition).texts == ["K < 4\n\nRest.\n\nK < 4\n\nRest."]


@pytest.mark.parametrize(
    "document",
    [
        "<ClinicalDocument><family>{}</family><section><text>{}</text></section></ClinicalDocument>",
        "<ORU_R01><PID><PID.5>{}</PID.5></PID><OBX><OBX.5>{}</OBX.5></OBX></ORU_R01>",
    ],
)
def test_clinical_xml_is_read_without_its_patient(document):
    assert read("a.xml", document.format(SURNAME, NOTES[0])).texts == NOTES[:1]


def test_a_list_of_words_becomes_a_sentence():
    record = {"tokens": ["She", "takes", "(", "IL-6", ")", "."], "ner_tags": [0, 0, 0, 1, 0, 0]}
    assert read("a.jsonl", jsonl([record]), text_field="tokens").texts == ["She takes (IL-6)."]


def test_other_fhir_resources_give_their_free_text():
    resources = [
        {
            "resourceType": "DiagnosticReport",
            "presentedForm": [{"data": encoded(NOTES[0])}],
            "conclusion": NOTES[1],
        },
        {"resourceType": "Binary", "contentType": "text/plain", "data": encoded(NOTES[2])},
        {"resourceType": "Observation", "note": [{"authorString": SURNAME, "text": NOTES[3]}]},
        {"resourceType": "Composition", "section": [{"text": {"div": f"<div>{NOTES[4]}</div>"}}]},
    ]
    assert read("all.ndjson", jsonl(resources)).texts == NOTES
    assert read("one.json", json.dumps(fhir_note(NOTES[0]), indent=2)).texts == NOTES[:1]


def test_fhir_is_known_by_its_own_records():
    long_note = " ".join(NOTES * 400)
    assert read("a.ndjson", json.dumps(fhir_note(long_note), sort_keys=True)).texts == [long_note]
    assert read("a.jsonl", jsonl([{"text": NOTES[0], "label": fhir_note(NOTES[1])}])).texts == NOTES[:1]


def test_fhir_without_its_notes_is_refused():
    with pytest.raises(ReadError, match="none of its resources holds a note"):
        read("Patient.ndjson", jsonl([{"resourceType": "Patient", "name": [{"text": f"Ms Ada {SURNAME}"}]}]))
    linked = {"resourceType": "DocumentReference", "content": [{"attachment": {"url": "Binary/1"}}]}
    with pytest.raises(ReadError, match=r"Nearly all records.*attachment that is missing"):
        read("notes.ndjson", jsonl([fhir_note(NOTES[0]), *[linked] * 20]))


def test_hl7_as_interfaces_send_it():
    report = hl7_message(
        "OBX|1|TX|REP||No \\H\\acute\\N\\ change.~Caf\\XE9\\ spots.||||||F",
        "OBX|2|NM|K||4.1|mmol/L",
        "OBX|3|TX|REP||A break that the\nsender left in.||||||F",
        f"OBX|4|ED|DOC||^text^rtf^Base64^{encoded(rtf(['Signed.']))}",
        "NTE|1||Phoned to the ward.",
    )
    other_separators = "MSH#$~\\&#LAB\rOBX#1#ST#X##a|b \\F\\ c\r"
    framed = "".join(f"\x0b{each}\x1c\r" for each in (hl7_message("PV1|1|I"), report, other_separators))
    result = read("feed", f"FHS|^~\\&|RIS\r{framed}FTS|1\r")
    text = "No acute change.\nCafé spots.\nA break that the\nsender left in.\nSigned.\n\nPhoned to the ward."
    assert result.texts == [text, "a|b # c"]
    assert result.notes["no_free_text"].positions == ["message 1"]
    assert read("feed", report, text_field="NTE-3").texts == ["Phoned to the ward."]


def test_a_citation_is_its_title_and_abstract():
    record = "PMID- 1\nTI  - Naloxone in the\n      field.\nAB  - It works.\nMH  - Humans\nMH  - Naloxone\n"
    assert read("a.nbib", record).texts == ["Naloxone in the field.\n\nIt works."]
    assert read("a.nbib", record, text_field="MH").texts == ["Humans\nNaloxone"]


def test_citations_that_were_cut_at_one_width_keep_their_words():
    content = "".join(f"PMID- 1\nAB  - {text[:11]}\n      {text[11:]}\nPT  - Review\n\n" for text in LINES)
    assert read("a.nbib", content).texts == LINES


def test_pubmed_xml_is_titles_and_abstracts():
    author = f"<Author><Affiliation>{SURNAME} Institute of Applied Medicine</Affiliation></Author>"
    abstract = "<Abstract><AbstractText>It works.</AbstractText></Abstract>"
    articles = f"<Article><ArticleTitle>On <i>E. coli</i></ArticleTitle>{abstract}{author}</Article>"
    articles += f"<Article><ArticleTitle>A letter</ArticleTitle>{author}</Article>"
    texts = read("a.xml", f"<PubmedArticleSet>{articles}</PubmedArticleSet>").texts
    assert texts == ["On E. coli\n\nIt works.", "A letter"]


def test_a_filing_in_plain_text_and_its_data():
    filing = (
        "<SEC-DOCUMENT>01.txt\n<DOCUMENT>\n<TYPE>10-K\n<TEXT>\n"
        "Rent is due.\n<PAGE>\nIt is < 5%.\n</TEXT>\n</DOCUMENT>\n"
        "<DOCUMENT>\n<TYPE>EX-101.SCH\n<TEXT>\n<XBRL><a>us-gaap</a></XBRL>\n</TEXT>\n</DOCUMENT>\n"
        "<DOCUMENT>\n<TYPE>EX-99\n<TEXT>\n<PDF>\nbegin 644 a.pdf\nM4$L#\nend\n</PDF>\n</TEXT>\n</DOCUMENT>\n"
    )
    result = read("filing.txt", filing)
    assert result.texts == ["Rent is due.\n\nIt is < 5%."]
    assert result.notes["data_left_out"].positions == ["document 2", "document 3"]
    with pytest.raises(ReadError, match="cut short"):
        read("filing.txt", filing[: filing.index("<PAGE>")])


@pytest.mark.parametrize(
    ("section", "text"),
    [
        ("<num>1.</num><heading>Rent</heading><content>{}</content>", "1.\nRent\n{}"),
        ("<enum>1.</enum><header>Rent</header><text>{}</text>", "1.\nRent\n{}"),
        (
            "<intro>Where a lease is assigned</intro><item><content>{}</content></item>",
            "Where a lease is assigned\n{}",
        ),
        ("<content>Insert: <num>2.</num><heading>Tax</heading>{}</content>", "Insert:\n2.\nTax\n{}"),
    ],
)
def test_legislation_keeps_its_headings_and_lead_in_clauses(section, text):
    clauses = [NOTES[0], NOTES[4]]
    bill = "".join(f"<section>{section.format(clause)}</section>" for clause in clauses)
    assert read("bill.xml", f"<bill>{bill}</bill>").texts == ["\n".join(map(text.format, clauses))]


def test_the_annotations_of_bioc_are_not_documents():
    passage = "<passage><text>{}</text><annotation><text>syndrome</text></annotation></passage>"
    content = "".join(map(passage.format, NOTES[:2]))
    assert read("a.xml", f"<collection>{content}</collection>").texts == NOTES[:2]


@pytest.mark.parametrize(
    "content",
    [
        "token\ttag\nShe\tO\ntakes\tO\n(\tO\nIL-6\tB-Gene\n)\tO\n.\tO\n",
        "-DOCSTART- -X- O\n\nShe PRP O\ntakes VBZ O\n( ( O\nIL-6 NN B-Gene\n) ) O\n. . O\n",
        "She\tPRON\ntakes\tVERB\n(\tPUNCT\nIL-6\tNOUN\n)\tPUNCT\n.\tPUNCT\n",
        "# sent_id = 1\n# text = She takes (IL-6).\n"
        "1\tShe\tshe\tPRON\n2\ttakes\ttake\tVERB\n3\tIL\tIL\tX\n4\t.\t.\tPUNCT\n",
        'Sentence #,Word,Tag\nSentence: 1,She,O\n,"takes",O\n,(,O\n,IL-6,B-Gene\n,),O\n,.,O\n',
        "O\tShe\nO\ttakes\nO\t(\nB-Gene\tIL-6\nO\t)\nO\t.\n",
    ],
    ids=["header", "2003", "word classes", "CoNLL-U", "CSV", "tags first"],
)
def test_tagged_words_become_sentences(content):
    assert read("train.tsv", content).texts == ["She takes (IL-6)."]


@pytest.mark.parametrize(
    "text",
    [
        "To: The board\nFrom: Counsel\nDate: 1 March\nSubject: The lease\n\nThe term has ended.",
        "Received: 3 May 2024\nAccepted: 9 May 2024\n\nThe study was small.",
        "From the first day at 10:30 she was well.\nPlan: home.",
        "The message began:\nMSH|^~\\&|LAB|\nand then it broke off.",
        "Anna O\nBoris A\nClara B\nDavid O\nElena B",
        '[1] The server sent {"resourceType": "Patient"} and no more.',
        "PMID- 123 was cited twice.\nIt was withdrawn.",
    ],
)
def test_prose_that_resembles_these_formats_stays_text(text):
    assert read("note.txt", text).texts == [text]


@pytest.mark.parametrize("coding", ["base64", "quoted-printable", "8bit"])
def test_mail_is_its_subject_and_body(coding):
    mail = message(NOTES[0], "Café lease, " + "again " * 20, charset="cp1252", cte=coding)
    mail.add_alternative(f"<p>{NOTES[0]}</p>", subtype="html")
    result = read("upload", mail.as_bytes())
    assert (result.texts, result.notes) == ([f"Café lease,{' again' * 20}\n\n{NOTES[0]}"], {})
    assert read("a.eml", mail.as_bytes(), text_field="body").texts == NOTES[:1]


def test_each_attachment_of_mail_is_a_document():
    mail = message(files.web_page(NOTES[:1]), subtype="html")
    for name, content in {
        "lease.docx": files.docx(NOTES[1:2]),
        "seal.png": b"\x89PNG\r\n",
        "more.zip": zip_of({"a.txt": NOTES[2], "b.eml": message(NOTES[3]).as_bytes()}),
    }.items():
        mail.add_attachment(content, "application", "octet-stream", filename=name)
    result = read("a.eml", mail.as_bytes())
    assert result.texts == NOTES[:4]
    assert result.notes["attachment_left_out"].positions == ["message 1"]
    with pytest.raises(LimitError, match="WHOLEWORD_MAX_ARCHIVE_DEPTH"):
        read("a.eml", mail.as_bytes(), {"max_archive_depth": 1})


def test_a_line_that_starts_with_from_does_not_start_a_message():
    texts = ["Dear Sir,\nFrom today at 10:30 the rent is due.", NOTES[0]]
    assert read("all.mbox", WRITERS["mail"](texts)).texts == texts
    assert read("one.eml", message(texts[0]).as_bytes()).texts == texts[:1]


def test_encoding_overrides_the_charset_that_mail_declares():
    mail = "Message-ID: <1>\nSubject: Аренда\nContent-Type: text/plain; charset=latin1\n\nСрок истёк."
    assert read("a.eml", mail.encode("cp1251"), encoding="cp1251").texts == ["Аренда\n\nСрок истёк."]
