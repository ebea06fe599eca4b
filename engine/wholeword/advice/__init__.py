"""This package answers whether a model's tokenizer is worth changing, by trying each way and measuring it."""
