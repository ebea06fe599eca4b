"""This module encodes and decodes with a tokenizer of any family, and shows its tokens to people."""

import re
from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel, Field

from wholeword.errors import SpecError
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.formats.parsed import ParsedTokenizer
from wholeword.formats.untrusted.isolation import library_faults
from wholeword.formats.untrusted.safe_calls import call_safely
from wholeword.formats.untrusted.validation import check_growth
from wholeword.training.byte_level import read_bytes

PieceKind = Literal["text", "bytes", "unknown", "special"]

BYTE_ENTRY = re.compile(r"<0x([0-9A-F]{2})>")
_ESCAPED_BYTES = {0xDC00 + byte: f"<0x{byte:02X}>" for byte in range(0x80, 0x100)}


class Piece(BaseModel):
    id: int
    token: str = Field(description="This is the token as `tokenizer.json` spells it.")
    text: str = Field(description="This shows real spaces, and a byte of a partial character as `<0xE2>`.")
    kind: PieceKind = Field(description="The kind is `bytes` if the token holds part of a character.")
    start: int = Field(description="The token starts here in the input, counted in Unicode code points.")
    end: int = Field(description="The token ends here. All tokens of one character span that character.")


class Encoded(BaseModel):
    ids: list[int]
    pieces: list[Piece]


def piece_bytes(tokenizer: LoadedTokenizer, token_id: int) -> bytes:
    """Return the bytes that an id stands for. `##` and `</w>` stay, since they tell entries apart."""
    entry, parsed = _entry(tokenizer, token_id), tokenizer.layout
    return entry.encode() if token_id in parsed.added else entry_bytes(parsed, entry)


def entry_bytes(parsed: ParsedTokenizer, entry: str) -> bytes:
    if parsed.byte_level:
        return read_bytes(entry)
    if parsed.byte_fallback and (byte := BYTE_ENTRY.fullmatch(entry)):
        return bytes.fromhex(byte[1])
    return (entry.replace(parsed.space_mark, " ") if parsed.space_mark else entry).encode()


def piece_text(tokenizer: LoadedTokenizer, token_id: int) -> str:
    return show_bytes(piece_bytes(tokenizer, token_id))


def piece_kind(tokenizer: LoadedTokenizer, token_id: int) -> PieceKind:
    parsed = tokenizer.layout
    if token_id == parsed.unknown_id:
        return "unknown"
    if token_id in parsed.added and parsed.added[token_id].special:
        return "special"
    try:
        piece_bytes(tokenizer, token_id).decode()
    except UnicodeDecodeError:
        return "bytes"
    return "text"


def show_bytes(raw: bytes) -> str:
    """Show whole characters as themselves, and any other byte in the form `<0xE2>`."""
    return raw.decode(errors="surrogateescape").translate(_ESCAPED_BYTES)


def pieces_of(
    tokenizer: LoadedTokenizer, ids: Sequence[int], offsets: Sequence[tuple[int, int]]
) -> list[Piece]:
    shown = {
        each: (_entry(tokenizer, each), piece_text(tokenizer, each), piece_kind(tokenizer, each))
        for each in set(ids)
    }
    return [
        Piece(id=each, token=shown[each][0], text=shown[each][1], kind=shown[each][2], start=start, end=end)
        for each, (start, end) in zip(ids, offsets, strict=True)
    ]


def encode(tokenizer: LoadedTokenizer, text: str, *, add_special_tokens: bool = False) -> Encoded:
    check_text(text)
    ids, offsets = call_safely(_encode, tokenizer, text, add_special_tokens)
    return Encoded(ids=ids, pieces=pieces_of(tokenizer, ids, offsets))


def _encode(
    tokenizer: LoadedTokenizer, text: str, add_special_tokens: bool
) -> tuple[list[int], list[tuple[int, int]]]:
    with library_faults("The tokenizer cannot encode this text"):
        # Only the batch call lets other threads run meanwhile.
        (encoding,) = tokenizer.tokenizer.encode_batch([text], add_special_tokens=add_special_tokens)
    check_growth(len(encoding), len(text))
    return encoding.ids, encoding.offsets


def decode(tokenizer: LoadedTokenizer, ids: Sequence[int], *, skip_special_tokens: bool = False) -> str:
    # The library would silently drop an id that it does not know.
    for token_id in set(ids):
        _entry(tokenizer, token_id)
    return call_safely(_decode, tokenizer, list(ids), skip_special_tokens)


def _decode(tokenizer: LoadedTokenizer, ids: list[int], skip_special_tokens: bool) -> str:
    with library_faults("The tokenizer cannot decode these ids"):
        text = tokenizer.tokenizer.decode(ids, skip_special_tokens=skip_special_tokens)
    check_growth(len(text), len(ids))
    return text


def check_text(text: str) -> None:
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise SpecError(
            f"The text has half of a surrogate pair at position {error.start}.", "Send valid Unicode."
        ) from None


def _entry(tokenizer: LoadedTokenizer, token_id: int) -> str:
    entry = tokenizer.tokenizer.id_to_token(token_id) if 0 <= token_id < 2**32 else None
    if entry is None:
        size = tokenizer.tokenizer.get_vocab_size()
        raise SpecError(f"The tokenizer has no id {token_id}.", f"It has {size:,} entries, numbered from 0.")
    return entry
