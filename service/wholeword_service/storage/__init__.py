"""Corpus text and word counts are stored in a folder or an S3 bucket."""
