"""A small clinical corpus and glossary to try Wholeword on.

Both are model-written. The notes describe no real patient, name nobody and are not medical guidance. Their
wording is far more regular than that of real notes, so the savings measured on them say nothing about yours.
"""

from pathlib import Path

CORPUS = Path(__file__).with_name("model-written-notes.jsonl")
TERMS = Path(__file__).with_name("model-written-terms.csv")
OTHER_TEXT = Path(__file__).with_name("model-written-other-text.json")
"""The report on a trimmed tokenizer measures these short passages of other kinds and in other languages."""

VOCAB_SIZE = 2000
"""About as many entries as so little text can fill."""

HOLDOUT = 0.2
"""The usual share would leave the report only five documents."""
