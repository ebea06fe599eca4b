"""This package encodes and decodes text with any tokenizer, and explains the result."""
