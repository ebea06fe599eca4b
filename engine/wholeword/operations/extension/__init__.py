"""This package grows an existing tokenizer without moving any of its ids. Start at `extend.py`."""
