"""This package measures tokenizers on held-out text, and builds the report. Start at `evaluate.py`."""
