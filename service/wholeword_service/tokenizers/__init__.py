"""Tokenizers, trained or imported, and their files."""
