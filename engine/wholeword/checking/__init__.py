"""This package checks new text against the figures that were recorded when a tokenizer was trained."""
