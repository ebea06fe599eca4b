"""This package gives a glossary's terms their entries in a vocabulary."""
