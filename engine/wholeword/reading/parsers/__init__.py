"""This package has a parser for each file format."""
