"""This package finds the terms and the jargon in a text, and how each tokenizer segments them."""
