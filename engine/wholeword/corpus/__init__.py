"""Files -> documents -> word counts."""
