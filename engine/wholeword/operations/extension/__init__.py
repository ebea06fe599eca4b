"""Grows an existing tokenizer without moving any of its ids."""
