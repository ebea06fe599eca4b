"""This package shrinks a base tokenizer to the entries that the corpora need."""
