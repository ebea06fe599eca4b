"""Comparisons of any tokenizers on any corpus."""
