"""This package has the ways to make a tokenizer. Each takes a spec and corpora."""
