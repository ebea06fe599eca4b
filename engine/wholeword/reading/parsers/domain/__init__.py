"""This package reads the formats of medicine, law and annotation."""
