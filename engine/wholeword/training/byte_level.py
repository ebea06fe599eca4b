"""The printable characters in which byte-level tokenizers spell bytes."""

import codecs

import numpy as np

_PRINTABLE = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
_HIDDEN = [byte for byte in range(256) if byte not in _PRINTABLE]
_TO_CHARACTER = {byte: byte for byte in _PRINTABLE} | {byte: 256 + at for at, byte in enumerate(_HIDDEN)}
_TO_BYTE = {character: byte for byte, character in _TO_CHARACTER.items()}
BYTE_OF_CHARACTER = np.array([_TO_BYTE.get(point, -1) for point in range(max(_TO_BYTE) + 2)], np.int16)
"""By code point. It is -1 for a character that spells no byte, such as the last."""


def spell_bytes(raw: bytes) -> str:
    return raw.decode("latin-1").translate(_TO_CHARACTER)


def read_bytes(entry: str) -> bytes:
    """An entry that is not spelled in the byte alphabet stands for its own text, as in the library."""
    try:
        return codecs.charmap_encode(entry, "strict", _TO_BYTE)[0]
    except UnicodeEncodeError:
        return entry.encode()
