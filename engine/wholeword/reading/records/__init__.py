"""This package turns what a parser found (records, tables, running text) into documents."""
