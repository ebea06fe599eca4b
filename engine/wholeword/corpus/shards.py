"""A shard is a few megabytes of documents in one buffer. Text is stored and counted shard by shard."""

import json
import struct
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from wholeword.corpus.languages import UNKNOWN_LANGUAGE
from wholeword.errors import ReadError

SHARD_BYTES = 4 << 20

_MAGIC = b"WWSHARD1"
_PREFIX = struct.Struct("<8sQ")


class Document(NamedTuple):
    text: str
    language: str = UNKNOWN_LANGUAGE
    record_id: str | None = None
    """In a parallel corpus, the translations of one sentence share this id."""


@dataclass(frozen=True)
class Shard:
    text: bytes
    """The documents lie end to end in valid UTF-8, with nothing between them."""
    offsets: NDArray[np.int64]
    """Document `i` is `text[offsets[i]:offsets[i + 1]]`."""
    hashes: NDArray[np.uint64]
    """Each document has its `content_hash`."""
    languages: Sequence[str]
    record_ids: Sequence[str | None] | None = None
    groups: NDArray[np.uint64] | None = None
    """With `group_field`, each document has the hash of its group. A group may lie in many shards."""
    has_barriers: bool = False
    """This is true if text was cut out, as `cutting.py` does it. Such a shard is never stored."""

    @classmethod
    def of(cls, documents: Iterable[Document]) -> "Shard":
        listed = list(documents)
        encoded = [document.text.encode() for document in listed]
        record_ids = [document.record_id for document in listed]
        return cls(
            text=b"".join(encoded),
            offsets=np.cumsum([0, *map(len, encoded)], dtype=np.int64),
            hashes=np.array([content_hash(text) for text in encoded], np.uint64),
            languages=[document.language for document in listed],
            record_ids=record_ids if any(each is not None for each in record_ids) else None,
        )

    @property
    def holdout_keys(self) -> NDArray[np.uint64]:
        """Return the hashes that decide what is held out. The documents of a group share theirs."""
        return self.hashes if self.groups is None else self.groups

    def __len__(self) -> int:
        return len(self.hashes)

    def __iter__(self) -> Iterator[Document]:
        return map(self.document, range(len(self)))

    def document(self, index: int) -> Document:
        text = self.text[self.offsets[index] : self.offsets[index + 1]].decode()
        return Document(text, self.languages[index], self.record_ids[index] if self.record_ids else None)

    def to_bytes(self) -> bytes:
        return self.stored_index() + self.text

    def stored_index(self) -> bytes:
        """Return the bytes that `to_bytes` puts before the text."""
        labels: dict[str, object] = {"languages": self.languages, "record_ids": self.record_ids}
        if self.groups is not None:
            labels["groups"] = self.groups.tolist()
        header = json.dumps(labels).encode()
        arrays = self.offsets.astype("<i8").tobytes(), self.hashes.astype("<u8").tobytes()
        return b"".join([_PREFIX.pack(_MAGIC, len(header)), header, *arrays])

    @classmethod
    def from_bytes(cls, stored: bytes, text: bytes | None = None) -> "Shard":
        """Read the result of `to_bytes`, or that of `stored_index` with the text, which saves a copy."""
        try:
            magic, header_size = _PREFIX.unpack_from(stored)
            header = json.loads(stored[_PREFIX.size : _PREFIX.size + header_size])
            count, start = len(header["languages"]), _PREFIX.size + header_size
            offsets = np.frombuffer(stored, "<i8", count + 1, start).copy()
            hashes = np.frombuffer(stored, "<u8", count, start + offsets.nbytes).copy()
            text = stored[start + offsets.nbytes + hashes.nbytes :] if text is None else text
            # Kernels trust the offsets, so a shard that was cut short must not reach them.
            if magic == _MAGIC and offsets[-1] == len(text):
                groups = np.array(header["groups"], np.uint64) if "groups" in header else None
                return cls(text, offsets, hashes, header["languages"], header["record_ids"], groups)
        except (struct.error, ValueError):
            pass
        raise ReadError("A stored part of the corpus is damaged.", "Upload the corpus again.")


def content_hash(text: bytes | memoryview) -> int:
    return xxh3_64_intdigest(text)
