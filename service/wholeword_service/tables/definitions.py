"""Make the tables that come from a tokenizer's file. Loading a large one takes fifty times its size."""

from collections.abc import Iterator, Sequence
from typing import IO, Any

import orjson

from wholeword.formats.loaded import LoadedTokenizer
from wholeword.processes import Answer
from wholeword.sharing.entries import entries_of
from wholeword.training.vocabulary import Merge
from wholeword_service.aside import run_aside
from wholeword_service.tables.kinds import merges_from
from wholeword_service.tables.stored import pack

_SMALL_DEFINITION_BYTES = 2 << 20


def pack_entries(definition: bytes) -> bytes:
    return run_aside(_entries, data=definition, is_large=len(definition) > _SMALL_DEFINITION_BYTES).data


def pack_merges(definition: bytes, learned: Sequence[Merge]) -> bytes:
    is_large = len(definition) > _SMALL_DEFINITION_BYTES
    return run_aside(_merges, learned, data=definition, is_large=is_large).data


def _entries(definition: IO[bytes]) -> Iterator[Answer]:
    entries = entries_of(LoadedTokenizer("", definition.read()))
    yield Answer(data=pack(entry.model_dump_json().encode() for entry in entries))


def _merges(definition: IO[bytes], learned: Sequence[Sequence[Any]]) -> Iterator[Answer]:
    merges = merges_from(LoadedTokenizer("", definition.read()), [Merge(*each) for each in learned])
    yield Answer(data=pack(map(orjson.dumps, merges)))
