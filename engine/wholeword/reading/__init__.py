"""This package reads users' files into documents and glossaries."""
