"""Corpora: uploaded text, stored as shards."""
