"""This module finds what a vocabulary holds of a text, such as a patient's name.

Encoding the text is not enough. It would miss the name in another letter case, and inside a phrase.
"""

import re
import unicodedata
from collections.abc import Iterator
from typing import Literal, NamedTuple

from pydantic import BaseModel, Field

from wholeword.errors import LimitError, SpecError
from wholeword.evaluation.privacy.risk import risk_key
from wholeword.formats.encoding.pieces import encode
from wholeword.sharing.entries import AuditedTokenizer, Entry, spelling

MAX_TEXT_LENGTH = 1000
MOST_RELATED = 50
_SHORTEST_FRAGMENT = 4
"""A match inside a word needs this many bytes. Shorter ones happen by chance."""
_WORD = re.compile(r"[^\W\d_]+|\d+")

Held = Literal["whole", "words", "pieces"]


class Lookup(BaseModel):
    """This is what a vocabulary holds of one text."""

    held: Held = Field(
        description="One entry holds the `whole` text, or entries hold some of its `words`, or only `pieces`."
    )
    verdict: str = Field(description="The result in a few sentences. It never says that the text is safe.")
    pieces: list[Entry] = Field(description="The text's tokens, in order, whether flagged or not.")
    related: list[Entry] = Field(
        description=f"Up to {MOST_RELATED} other entries that hold a word of the text or spell part of it, "
        "in any letter case and with any accents. The longest match comes first."
    )
    total_related: int
    unit: Literal["documents", "groups"] = Field(description="What each entry's `documents` counts.")


class _Match(NamedTuple):
    entry: Entry
    length: int
    words: set[str]
    """The entry holds these words of the text as words of its own."""
    is_whole: bool


def look_up(audited: AuditedTokenizer, text: str) -> Lookup:
    text = unicodedata.normalize("NFC", text.strip())
    if not text:
        raise SpecError("There is no text to find.", "Give a name, a number or any other text.")
    if len(text) > MAX_TEXT_LENGTH:
        raise LimitError(
            f"The text to find is longer than {MAX_TEXT_LENGTH:,} characters.", "Look it up in parts."
        )
    # Most words have their entry after a space. Scripts without spaces and the start of a line do not.
    ids = min((encode(audited.tokenizer, space + text).ids for space in (" ", "")), key=len)
    pieces = [audited.by_id[index] for index in ids]
    folded = _fold(text)
    matches = sorted(
        _matches(audited, folded),
        key=lambda it: (it.length, risk_key(it.entry.text, it.entry.flags)),
        reverse=True,
    )
    related = [match.entry for match in matches if match.entry.id not in ids]
    held, opening = _how_much(matches, set(_WORD.findall(folded)))
    return Lookup(
        held=held,
        verdict=" ".join([opening, *_details(audited, held, pieces, related)]),
        pieces=pieces,
        related=related[:MOST_RELATED],
        total_related=len(related),
        unit=audited.audit.unit,
    )


def _fold(text: str) -> str:
    """Drop letter case and accents, as some tokenizers and most typists do."""
    if text.isascii():
        return text.lower()
    decomposed = unicodedata.normalize("NFKD", text).casefold().replace("ı", "i")
    return "".join(each for each in decomposed if not unicodedata.category(each).startswith("M"))


def _matches(audited: AuditedTokenizer, text: str) -> Iterator[_Match]:
    in_order = _WORD.findall(text)
    words, phrase = set(in_order), f" {' '.join(in_order)} "
    long_words = [word for word in words if len(word.encode()) >= _SHORTEST_FRAGMENT]
    for entry in audited.entries:
        spelled = _fold(spelling(audited.tokenizer, entry))
        own = _WORD.findall(spelled)
        shared = words.intersection(own)
        length = sum(map(len, shared.union(word for word in long_words if word in spelled)))
        if len(spelled.encode()) >= _SHORTEST_FRAGMENT and spelled in text:
            length = max(length, len(spelled))
        is_whole = spelled == text or bool(shared and phrase in f" {' '.join(own)} ")
        if length or is_whole:
            yield _Match(entry, length, shared, is_whole)


def _how_much(matches: list[_Match], words: set[str]) -> tuple[Held, str]:
    if any(match.is_whole for match in matches):
        return "whole", "One entry holds all of this text."
    found = {word for match in matches for word in match.words}
    if found and found == words:
        return "words", "The vocabulary holds every word of this text."
    if found:
        return (
            "words",
            f"The vocabulary holds {len(found)} of the {len(words)} words and numbers of this text.",
        )
    return "pieces", "The vocabulary holds this text only in pieces."


def _details(
    audited: AuditedTokenizer, held: Held, pieces: list[Entry], related: list[Entry]
) -> Iterator[str]:
    for label, entries in (("tokens", pieces), ("other entries that match", related)):
        if entries:
            yield f"Flagged {label}: {sum(bool(each.flags) for each in entries):,} of {len(entries):,}."
    if "person" not in audited.audit.checked:
        yield "This tokenizer's audit did not check for names."
    if any(piece.kind == "base" for piece in pieces):
        yield "The entries of the base tokenizer were not learned from this corpus, and were not checked."
    if held == "pieces":
        yield "This is no all-clear: a rare piece can come from this text, and the full report may quote it."
    else:
        yield "An entry can reveal a person even if it has no flag."
