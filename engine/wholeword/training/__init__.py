"""Word counts -> vocabulary."""
