"""This package learns merges from weighted words, and chooses which of them to keep."""
