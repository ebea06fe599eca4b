"""Tells the service's ids from paths and repository names."""

import re

KINDS = {"cor": "corpora", "glo": "glossaries", "job": "jobs", "tok": "tokenizers", "cmp": "comparisons"}

_ID = re.compile(rf"({'|'.join(KINDS)})_[0-9a-f]{{26}}")


def kind_of(reference: str) -> str | None:
    """The collection that an id belongs to, or `None` for anything else."""
    return KINDS[match[1]] if (match := _ID.fullmatch(reference)) else None
