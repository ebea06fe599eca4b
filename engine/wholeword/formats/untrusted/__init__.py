"""This package keeps a stranger's tokenizer from hanging or crashing the process that uses it."""
