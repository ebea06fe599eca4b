"""A corpus is uploaded text, which is stored as shards."""
