"""This package opens what a spec or a comparison names: corpora, glossaries and tokenizers."""
