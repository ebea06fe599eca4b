"""Glossaries: uploaded lists of terms."""
