"""These generated notes have made-up patients in them, for the tests of auditing and publishing."""

import json

from support.corpora import clinical_notes

NAME, RECORD, LOGIN = "Oriabelle Kwiatkowczyk", "MRN4821973", "okwiat77"
RARE_NAME = "Thaddeo Vanterpoolen"


def patient_notes(count=200):
    """Return records with `text` and `patient`. `NAME` has 30 of them, and `RARE_NAME` has 2."""
    records = [{"text": text, "patient": f"p{index}"} for index, text in enumerate(clinical_notes(count))]
    for record in records[:30]:
        record["text"] += f" Patient {NAME} reports chest pain. Record {RECORD}, login {LOGIN}."
        record["patient"] = "first"
    for record in records[30:32]:
        record["text"] += f" Seen with Mr. {RARE_NAME} today." * 20
        record["patient"] = "second"
    return records


def patient_file():
    return "".join(f"{json.dumps(record)}\n" for record in patient_notes()).encode()
