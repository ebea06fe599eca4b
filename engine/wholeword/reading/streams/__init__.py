"""This package turns a file into text: it unpacks, decodes and normalises bytes, within the limits."""
