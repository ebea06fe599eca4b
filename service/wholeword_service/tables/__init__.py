"""The long statistics: terms, vocabulary and merges."""
