"""This package reads a glossary from a list, a table, JSON, or a published vocabulary such as MeSH."""

from wholeword.reading.glossaries.read import read_beside_corpus, read_glossary

__all__ = ["read_beside_corpus", "read_glossary"]
