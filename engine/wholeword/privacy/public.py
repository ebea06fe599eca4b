"""This module says which words are public, so that an entry for them reveals nobody."""

from collections.abc import Iterable

from tokenizers import Tokenizer


def public_words(reference: Tokenizer | None, words: Iterable[str]) -> set[str]:
    """Return the words that the reference has as one token after a space."""
    if reference is None:
        return set()
    listed = sorted(set(words))
    encodings = reference.encode_batch_fast([f" {word}" for word in listed], add_special_tokens=False)
    # One token may also be the unknown token.
    return {
        word
        for word, encoding in zip(listed, encodings, strict=True)
        if len(encoding) == 1 and reference.decode(encoding.ids).strip().casefold() == word.casefold()
    }
