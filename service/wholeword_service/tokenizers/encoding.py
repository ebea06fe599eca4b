"""Encode a caller's text. The tokens stay in arrays, since a `Piece` for each takes a hundred times more."""

import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import IO, Any

import numpy as np
import orjson
from numpy.typing import NDArray

from wholeword.formats.encoding import pieces, sampling
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.formats.untrusted.isolation import library_faults
from wholeword.formats.untrusted.safe_calls import is_safe
from wholeword.formats.untrusted.validation import check_growth
from wholeword.processes import Answer
from wholeword_service.aside import run_aside
from wholeword_service.backend import Scope
from wholeword_service.schemas import EncodeRequest
from wholeword_service.tokenizers.storing import open_tokenizer

TOKENS_PER_CHUNK = 10_000
_LARGE_TEXT_BYTES = 64 << 10
_MAX_WORDS = 400_000
"""The library takes about 700 bytes for each word. A text with more words is encoded in a child."""
_WORD = re.compile(rb" ?[A-Za-z]{1,8}|.", re.DOTALL)
"""This overestimates the words of a text, since any byte but an ASCII letter may be one."""

# The allocator keeps freed memory for each thread, so large texts all use the same one.
_thread_for_large_texts = ThreadPoolExecutor(1)

Rows = NDArray[np.uint32]


@dataclass(frozen=True)
class Tokens:
    tokenizer: LoadedTokenizer
    rows: Rows
    """Each token has a row of its id, and of its start and end unless only ids were asked for."""

    @property
    def ids(self) -> Rows:
        return self.rows[:, 0]

    def first_pieces(self, count: int) -> list[pieces.Piece]:
        return pieces.pieces_of(self.tokenizer, self.ids[:count].tolist(), self.rows[:count, 1:].tolist())

    def json_chunks(self) -> Iterator[bytes]:
        """Yield the JSON of `Encoded`."""
        yield b'{"ids":%b,"pieces":[' % orjson.dumps(self.ids.copy(), option=orjson.OPT_SERIALIZE_NUMPY)
        shown: dict[int, dict[str, Any]] = {}
        for first in range(0, len(self.rows), TOKENS_PER_CHUNK) if self.rows.shape[1] > 1 else ():
            rows = self.rows[first : first + TOKENS_PER_CHUNK].tolist()
            new = list({row[0] for row in rows} - shown.keys())
            shown |= {it.id: vars(it) for it in pieces.pieces_of(self.tokenizer, new, [(0, 0)] * len(new))}
            listed = [shown[each] | {"start": start, "end": end} for each, start, end in rows]
            yield b"," * bool(first) + orjson.dumps(listed)[1:-1]
        yield b"]}"


def encode(scope: Scope, tokenizer_id: str, request: EncodeRequest) -> Tokens:
    tokenizer, limits = open_tokenizer(scope, tokenizer_id), scope.backend.limits
    pieces.check_text(request.text)
    if len(text := request.text.encode()) > limits.max_encode_bytes:
        raise limits.exceeded("max_encode_bytes", "The text is too long", "Send it in parts")
    if len(text) <= _LARGE_TEXT_BYTES:
        rows = _rows(tokenizer, request)
    elif _is_plain(tokenizer, request) and _WORD.subn(b"", text)[1] <= _MAX_WORDS:
        rows = _thread_for_large_texts.submit(_plain_rows, tokenizer, request).result()
    else:
        answer = run_aside(_rows_in_child, request.model_dump(), data=tokenizer.definition)
        rows = np.frombuffer(answer.data, np.uint32).reshape(answer.value)
    return Tokens(tokenizer, rows[:, :1] if request.ids_only else rows)


def _is_plain(tokenizer: LoadedTokenizer, request: EncodeRequest) -> bool:
    return request.sample is None and is_safe(tokenizer.layout)


def _rows(tokenizer: LoadedTokenizer, request: EncodeRequest) -> Rows:
    return (_plain_rows if _is_plain(tokenizer, request) else _any_rows)(tokenizer, request)


def _plain_rows(tokenizer: LoadedTokenizer, request: EncodeRequest) -> Rows:
    library = tokenizer.tokenizer
    # Only the batch calls let other threads run meanwhile.
    encode_batch = library.encode_batch_fast if request.ids_only else library.encode_batch
    with library_faults("The tokenizer cannot encode this text"):
        (encoding,) = encode_batch([request.text], add_special_tokens=request.add_special_tokens)
    check_growth(len(encoding), len(request.text))
    ids = np.array(encoding.ids, np.uint32)[:, None]
    if request.ids_only:
        return ids
    # `offsets` would make all the tuples at once. A special token that was added has no span.
    spans = (encoding.token_to_chars(index) or (0, 0) for index in range(len(ids)))
    return np.hstack([ids, np.fromiter(spans, np.dtype((np.uint32, 2)), len(ids))])


def _any_rows(tokenizer: LoadedTokenizer, request: EncodeRequest) -> Rows:
    text, add_special_tokens = request.text, request.add_special_tokens
    if request.sample is None:
        encoded = pieces.encode(tokenizer, text, add_special_tokens=add_special_tokens)
    else:
        encoded = sampling.sample(tokenizer, text, request.sample, add_special_tokens=add_special_tokens)
    return np.array([(each.id, each.start, each.end) for each in encoded.pieces], np.uint32).reshape(-1, 3)


def _rows_in_child(definition: IO[bytes], request: dict[str, Any]) -> Iterator[Answer]:
    rows = _rows(LoadedTokenizer("", definition.read()), EncodeRequest(**request))
    yield Answer(rows.shape, rows.tobytes())
