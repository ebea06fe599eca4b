"""Domain tokenizers that keep jargon whole."""
