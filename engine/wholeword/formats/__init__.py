"""Import and export of tokenizer files."""
