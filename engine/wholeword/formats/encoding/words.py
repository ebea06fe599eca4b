"""The words that a tokenizer hands to its model, after added tokens, normalising and splitting."""

from tokenizers import Tokenizer, models

from wholeword.formats.loaded import LoadedTokenizer

WORD_ID = 0


def word_splitter(tokenizer: LoadedTokenizer) -> Tokenizer:
    """A twin whose tokens are whole words, with the id `WORD_ID`, and added tokens, with other ids.

    An empty Unigram model joins a word's unknown characters into one token and reports their text, so the
    library itself does every step, including those that depend on a word's place in the text.
    """
    twin = Tokenizer(models.Unigram([("\U0010fffe\U0010fffd", 0.0)], WORD_ID, False))
    twin.normalizer = tokenizer.tokenizer.normalizer
    twin.pre_tokenizer = tokenizer.tokenizer.pre_tokenizer
    twin.add_tokens([token for _, token in sorted(tokenizer.layout.added.items())])
    return twin
