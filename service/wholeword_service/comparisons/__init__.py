"""A comparison measures any tokenizers on any corpus."""
