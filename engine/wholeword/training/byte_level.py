"""This module converts between bytes and the printable characters that byte-level BPE spells them in."""

import codecs

_PRINTABLE = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
_HIDDEN = [byte for byte in range(256) if byte not in _PRINTABLE]
_TO_CHARACTER = {byte: byte for byte in _PRINTABLE} | {byte: 256 + at for at, byte in enumerate(_HIDDEN)}
_TO_BYTE = {character: byte for byte, character in _TO_CHARACTER.items()}


def spell_bytes(raw: bytes) -> str:
    return raw.decode("latin-1").translate(_TO_CHARACTER)


def read_bytes(entry: str) -> bytes:
    """Return an entry's bytes. As in `tokenizers`, an entry outside the byte alphabet stands for its text."""
    try:
        return codecs.charmap_encode(entry, "strict", _TO_BYTE)[0]
    except UnicodeEncodeError:
        return entry.encode()
