"""This package writes a tokenizer's files, and verifies each with the library that reads it."""
