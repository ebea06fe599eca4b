"""Quick looks at UTF-8 that is mostly ASCII, in NumPy, which releases the GIL and compiles nothing."""

import numpy as np

ASCII = bytes(range(0x80))

_HIGH_BITS = np.uint64(0x8080_8080_8080_8080)


def condense(block: bytes) -> bytes:
    """The block without most of its ASCII: it has the same other characters, and is valid if the block is."""
    if block.isascii():
        return b""
    words = np.frombuffer(block, np.uint64, len(block) // 8)
    kept = np.ones(len(words) + 1, np.bool_)
    np.not_equal(words & _HIGH_BITS, 0, out=kept[1:])
    # The eight bytes after a run stay too, so that a sequence which is cut short cannot join the next run.
    return words.compress(kept[1:] | kept[:-1]).tobytes() + block[words.nbytes :]


def is_utf8(block: bytes) -> bool:
    try:
        block.decode()
    except UnicodeDecodeError:
        return False
    return True


def last_whole_character(block: bytes) -> int:
    """Where a sequence that the block cuts short begins, else the block's end."""
    for back, byte in enumerate(reversed(block[-3:]), 1):
        if byte >= 0xC0:
            length = 2 if byte < 0xE0 else 3 if byte < 0xF0 else 4
            return len(block) - back if length > back else len(block)
    return len(block)


def character_start(text: bytes, at: int) -> int:
    while at > 0 and text[at] & 0xC0 == 0x80:
        at -= 1
    return max(at, 0)
