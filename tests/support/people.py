"""These helpers plant made-up people in generated notes, and read what a tokenizer learned of them."""

import json
import random

from support.corpora import clinical_notes
from wholeword.formats.encoding.pieces import piece_text

NAMES = ("Oriabelle", "Kwiatkowczyk", "Thaddeo", "Vanterpoolen")
IDENTIFIERS = ("okwiatkowczyk", "tvanter77", "K4821")
SENTENCES = (
    "Patient Oriabelle Kwiatkowczyk reports chest pain, says okwiatkowczyk.",
    "Seen with Thaddeo Vanterpoolen (record K4821, login tvanter77) today.",
    "We called Hope Young about the hope of a young heart.",
)


def planted_notes(path, count=150):
    """Write notes in which each of `SENTENCES` belongs to one patient, who has 15 notes all over the file."""
    records = [{"text": text, "patient": f"p{index}"} for index, text in enumerate(clinical_notes(count))]
    for index, record in enumerate(random.Random(0).sample(records, 45)):
        record["text"] += f" {SENTENCES[index % 3]}" * 3
        record["patient"] = f"planted {index % 3}"
        record["lang"] = "en" if index % 2 else "de"
    path.write_text("".join(json.dumps({"lang": "en"} | record) + "\n" for record in records))
    return path


def entry_texts(tokenizer):
    """Return the entries as plain text in lower case."""
    layout = tokenizer.layout
    texts = (piece_text(tokenizer, index) for index in layout.vocab.values())
    return {it.removeprefix(layout.prefix).removesuffix(layout.suffix).strip().lower() for it in texts}


def learned_of(tokenizer, strings):
    entries = entry_texts(tokenizer)
    return {text for text in strings if any(text.lower() in entry for entry in entries)}
