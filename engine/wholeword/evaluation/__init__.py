"""Tokenizers and held-out text -> report."""
