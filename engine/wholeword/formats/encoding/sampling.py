"""This module encodes with a segmentation drawn at random, for subword regularisation.

The `tokenizers` library can sample too, but takes no seed. It still runs every step around the model.
"""

from collections.abc import Callable, Iterator
from random import Random

from pydantic import BaseModel, ConfigDict, Field
from tokenizers import models

from wholeword.errors import SpecError
from wholeword.formats.encoding.pieces import Encoded, check_text, pieces_of
from wholeword.formats.encoding.random_segmentation import Token, sample_segmentation, segment_with_dropout
from wholeword.formats.encoding.words import NO_TEXT, WORD_ID, with_model, word_splitter
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.formats.parsed import ParsedTokenizer
from wholeword.formats.untrusted.isolation import library_faults
from wholeword.formats.untrusted.safe_calls import call_safely
from wholeword.formats.untrusted.validation import check_growth

DEFAULT_DROPOUT = 0.1
DEFAULT_ALPHA = 0.1

Span = tuple[int, int]


class Sampling(BaseModel):
    """Draw the segmentation at random: by dropout for any kind of BPE, and by sampling for Unigram."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    seed: int | None = Field(
        default=None,
        ge=0,
        lt=2**64,
        description="The same seed gives the same ids. By default each call draws a new seed.",
    )
    dropout: float | None = Field(
        default=None, ge=0, le=1, description="BPE skips a merge with this chance. The default is 0.1."
    )
    alpha: float | None = Field(
        default=None,
        ge=0,
        le=1000,
        description="Unigram draws a segmentation by its probability to this power, so 0 draws evenly. "
        "The default is 0.1.",
    )


def sample(
    tokenizer: LoadedTokenizer, text: str, sampling: Sampling, *, add_special_tokens: bool = False
) -> Encoded:
    """Encode as `pieces.encode` does, but at random. The ids decode to the same text."""
    check_text(text)
    _check_fits(sampling, tokenizer.layout.kind)
    tokens = call_safely(_sample, tokenizer, text, sampling, add_special_tokens)
    ids = [token_id for token_id, _ in tokens]
    return Encoded(ids=ids, pieces=pieces_of(tokenizer, ids, [span for _, span in tokens]))


def _check_fits(sampling: Sampling, kind: str) -> None:
    if kind not in ("BPE", "Unigram"):
        raise SpecError(f"A {kind} tokenizer has only one way to cut a word.", "Encode without sampling.")
    own, other = ("dropout", "alpha") if kind == "BPE" else ("alpha", "dropout")
    if getattr(sampling, other) is not None:
        raise SpecError(f"A {kind} tokenizer has no `{other}`.", f"Set `{own}` instead.")


def _sample(
    tokenizer: LoadedTokenizer, text: str, sampling: Sampling, add_special_tokens: bool
) -> list[tuple[int, Span]]:
    parsed, rng = tokenizer.layout, Random(sampling.seed)
    draw: Callable[[ParsedTokenizer, str, float, Random], list[Token]]
    if parsed.kind == "Unigram":
        draw, strength = sample_segmentation, DEFAULT_ALPHA if sampling.alpha is None else sampling.alpha
    else:
        draw, strength = (
            segment_with_dropout,
            DEFAULT_DROPOUT if sampling.dropout is None else sampling.dropout,
        )
    with library_faults("The tokenizer cannot encode this text"):
        tokens = list(_segment_words(tokenizer, text, lambda word: draw(parsed, word, strength, rng)))
        if not add_special_tokens:
            return tokens
        usual = tokenizer.tokenizer.encode(text)
    added = [(token_id, (0, 0)) for token_id in usual.ids]
    own = [at for at, sequence in enumerate(usual.sequence_ids) if sequence is not None]
    return [*added[: own[0]], *tokens, *added[own[-1] + 1 :]] if own else added


def _segment_words(
    tokenizer: LoadedTokenizer, text: str, segment: Callable[[str], list[Token]]
) -> Iterator[tuple[int, Span]]:
    splitter = word_splitter(tokenizer)
    words, spans, at = splitter.encode(text), _character_spans(tokenizer, text), 0
    check_growth(len(spans), len(text))
    added: dict[str | None, int] = {token.content: index for index, token in tokenizer.layout.added.items()}
    for word, word_id in zip(words.tokens, words.ids, strict=True):
        if word_id != WORD_ID:
            yield added[splitter.id_to_token(word_id)], spans[at]
            at += 1
            continue
        for token in segment(word):
            yield token.id, (spans[at + token.start][0], spans[at + token.end - 1][1])
        at += len(word)


def _character_spans(tokenizer: LoadedTokenizer, text: str) -> list[Span]:
    """Return the span in the text of each added token, and of each character that reaches the model."""
    characters = with_model(tokenizer, models.BPE({NO_TEXT: WORD_ID}, [], unk_token=NO_TEXT))
    spans: list[Span] = characters.encode(text).offsets
    return spans
