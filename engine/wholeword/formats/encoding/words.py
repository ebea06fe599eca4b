"""This module finds the words that reach a tokenizer's model after normalisation and pre-tokenization."""

from tokenizers import Tokenizer, models

from wholeword.formats.loaded import LoadedTokenizer

WORD_ID = 0
NO_TEXT = "\U0010fffe\U0010fffd"
"""A model whose only entry is this pair, which no real text holds, finds all text unknown."""


def word_splitter(tokenizer: LoadedTokenizer) -> Tokenizer:
    """Return a tokenizer that gives whole words, with the id `WORD_ID`, and added tokens, with other ids.

    An empty Unigram model joins a word's unknown characters into one token and reports their text, so the
    library itself does every step, including those that depend on a word's position in the text.
    """
    return with_model(tokenizer, models.Unigram([(NO_TEXT, 0.0)], WORD_ID, False))


def with_model(tokenizer: LoadedTokenizer, model: models.Model) -> Tokenizer:
    """Put another model under the tokenizer's normaliser, pre-tokenizer and added tokens."""
    rebuilt = Tokenizer(model)
    rebuilt.normalizer = tokenizer.tokenizer.normalizer
    rebuilt.pre_tokenizer = tokenizer.tokenizer.pre_tokenizer
    rebuilt.add_tokens(list(tokenizer.layout.added.values()))
    return rebuilt
