"""The printable characters in which byte-level tokenizers spell bytes."""

import codecs
from collections.abc import Sequence
from itertools import accumulate, pairwise

_PRINTABLE = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
_HIDDEN = [byte for byte in range(256) if byte not in _PRINTABLE]
_TO_CHARACTER = {byte: byte for byte in _PRINTABLE} | {byte: 256 + at for at, byte in enumerate(_HIDDEN)}
_TO_BYTE = {character: byte for byte, character in _TO_CHARACTER.items()}


def spell_bytes(raw: bytes) -> str:
    return raw.decode("latin-1").translate(_TO_CHARACTER)


def read_all_bytes(entries: Sequence[str]) -> list[bytes]:
    try:
        raw = codecs.charmap_encode("".join(entries), "strict", _TO_BYTE)[0]
    except UnicodeEncodeError:
        return list(map(read_bytes, entries))
    return [raw[start:end] for start, end in pairwise(accumulate(map(len, entries), initial=0))]


def read_bytes(entry: str) -> bytes:
    """An entry that is not spelled in the byte alphabet stands for its own text, as in the library."""
    try:
        return codecs.charmap_encode(entry, "strict", _TO_BYTE)[0]
    except UnicodeEncodeError:
        return entry.encode()
