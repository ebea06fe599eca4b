"""A glossary is an uploaded list of terms."""
