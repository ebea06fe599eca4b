"""Corpus text and word counts, in a folder or an S3 bucket."""
