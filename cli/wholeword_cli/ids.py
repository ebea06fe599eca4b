"""Tell the service's ids apart from paths and repository names."""

import re

COLLECTIONS = {
    "cor": "corpora",
    "glo": "glossaries",
    "job": "jobs",
    "tok": "tokenizers",
    "cmp": "comparisons",
    "adv": "advice",
}

_ID = re.compile(rf"({'|'.join(COLLECTIONS)})_[0-9a-f]{{26}}")


def collection_of(reference: str) -> str | None:
    """Return the collection that an id belongs to, or `None` if `reference` is not an id."""
    return COLLECTIONS[match[1]] if (match := _ID.fullmatch(reference)) else None


def is_tokenizer_or_comparison(reference: str) -> bool:
    """Return whether this is the id of a resource that has files to download."""
    return collection_of(reference) in ("tokenizers", "comparisons")
