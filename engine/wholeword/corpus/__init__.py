"""This package holds a corpus that has been read: its shards, languages, holdout and word counts."""
