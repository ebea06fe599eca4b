"""This package chooses the text to measure, and tokenizes it."""
