"""A tokenizer is trained or imported, and is stored with its files."""
