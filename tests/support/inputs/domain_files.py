"""This module writes texts in the formats of medicine, law and mail. All names in them are made up."""

import base64
import binascii
import html
import json
import textwrap
from email.message import EmailMessage

from support.inputs.files import as_bytes, jsonl, zip_of

SURNAME = "Quillfeather"
"""The writers put this into the parts of a file that must not be learned."""
_HL7_ESCAPES = str.maketrans(
    {"\\": "\\E\\", "|": "\\F\\", "^": "\\S\\", "~": "\\R\\", "&": "\\T\\", "\n": "\\.br\\"}
)


def encoded(content):
    return base64.b64encode(as_bytes(content)).decode()


def fhir_note(content, media_type="text/plain", patient=1):
    return {
        "resourceType": "DocumentReference",
        "subject": {"reference": f"Patient/{patient}", "display": f"Ms Ada {SURNAME} of this ward"},
        "content": [{"attachment": {"contentType": media_type, "data": encoded(content)}}],
    }


def fhir(texts):
    return jsonl(fhir_note(text, patient=number // 2) for number, text in enumerate(texts))


def fhir_bundle(texts):
    patient = {"resourceType": "Patient", "text": {"div": f"<div>A patient called {SURNAME}</div>"}}
    entries = [{"resource": each} for each in (patient, *map(fhir_note, texts))]
    return json.dumps({"resourceType": "Bundle", "entry": entries}, indent=1)


def fhir_xml(texts):
    narrative = f'<text><div xmlns="http://www.w3.org/1999/xhtml">A note about <b>{SURNAME}</b></div></text>'
    contents = (
        f'<content><attachment><data value="{encoded(text)}"/></attachment></content>' for text in texts
    )
    entry = "<entry><resource><DocumentReference>{}</DocumentReference></resource></entry>"
    entries = "".join(entry.format(narrative + content) for content in contents)
    return f'<?xml version="1.0"?>\n<Bundle xmlns="http://hl7.org/fhir">{entries}</Bundle>'


def hl7_message(*segments, patient=1):
    header = [r"MSH|^~\&|RIS|WARD|||202403010900||ORU^R01|1|P|2.5", f"PID|1||{patient}^^^MR||{SURNAME}^Ada"]
    return "".join(f"{segment}\r" for segment in (*header, *segments))


def hl7(texts):
    return "".join(
        hl7_message(f"OBX|1|FT|REP^Report||{text.translate(_HL7_ESCAPES)}||||||F", patient=number // 2)
        for number, text in enumerate(texts)
    )


def medline(texts):
    def record(number, text):
        abstract = " \n      ".join(textwrap.wrap(text, 30, break_long_words=False, break_on_hyphens=False))
        return f"PMID- {number}\nOWN - NLM\nAB  - {abstract}\nFAU - {SURNAME}, Ada\nAD  - A,\n      B\n\n"

    return "".join(record(*each) for each in enumerate(texts, 1))


def ris(texts):
    return "".join(
        f"TY  - JOUR\nAU  - {SURNAME}, Ada\nAB  - {text}\nPY  - 2024\nER  - \n\n" for text in texts
    )


def pubtator(texts):
    return "".join(
        f"{number}|t|\n{number}|a|{text}\n{number}\t0\t4\t{SURNAME}\tName\tD1\n\n"
        for number, text in enumerate(texts, 1)
    )


def conll(texts):
    return "".join(
        "".join(f"{word}\t{'O' if at else 'B-Finding'}\n" for at, word in enumerate(text.split())) + "\n"
        for text in texts
    )


def edgar(texts):
    def document(kind, content):
        return f"<DOCUMENT>\n<TYPE>{kind}\n<FILENAME>a.htm\n<TEXT>\n{content}\n</TEXT>\n</DOCUMENT>\n"

    pages = (html.escape(text).replace("\n", "<br>") for text in texts)
    exhibits = "".join(document("EX-10", f'<html><p style="margin: 0">{page}</p></html>') for page in pages)
    picture = f"begin 644 seal.jpg\n{binascii.b2a_uu(bytes(range(45))).decode() * 3}end"
    header = f"<SEC-DOCUMENT>01.txt : 20240301\n<SEC-HEADER>\nFILER: {SURNAME}\n</SEC-HEADER>\n"
    return f"{header}{exhibits}{document('GRAPHIC', picture)}</SEC-DOCUMENT>\n"


def message(body, subject=None, subtype="plain", **content_options):
    mail = EmailMessage()
    mail["From"], mail["To"] = f"Ada {SURNAME} <ada@example.org>", "ward@example.org"
    if subject:
        mail["Subject"] = subject
    mail.set_content(body, subtype=subtype, **content_options)
    return mail


def mbox(texts):
    messages = (
        message(text, cte="8bit").as_bytes().decode().replace("\nFrom ", "\n>From ") for text in texts
    )
    return "".join(f"From ada@example.org Fri Mar  1 09:00:00 2024\n{each}\n" for each in messages)


def rtf(texts):
    def escaped(character):
        if character in "\\{}":
            return "\\" + character
        if character.isascii():
            return {"\n": "\\line ", "\t": "\\tab "}.get(character, character)
        if single := character.encode("cp1252", "ignore"):
            return f"\\'{single.hex()}"
        return "".join(f"\\u{half}?" for half in memoryview(character.encode("utf-16")[2:]).cast("h"))

    body = "\\par\\par\n".join("".join(map(escaped, text)) for text in texts)
    tables = r"{\fonttbl{\f0\fswiss Arial;}}{\colortbl;\red0\green0\blue0;}{\*\generator Pad;}"
    return rf"{{\rtf1\ansi\ansicpg1252\deff0{tables}{{\info{{\author {SURNAME}}}}}" + f"\n\\pard {body}}}"


def word_package(body, parts=None):
    document = f'<w:document xmlns:w="w" xmlns:r="r"><w:body>{body}</w:body></w:document>'
    return zip_of({"[Content_Types].xml": "<Types/>", "word/document.xml": document, **(parts or {})})


WRITERS = {
    "fhir": fhir,
    "hl7": hl7,
    "medline": medline,
    "ris": ris,
    "pubtator": pubtator,
    "conll": conll,
    "edgar": edgar,
    "mail": mbox,
}
"""Each text becomes a document."""
ONE_LINE_FORMATS = ("medline", "ris", "pubtator", "conll")
"""These cannot hold a line break or a run of spaces."""
