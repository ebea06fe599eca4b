"""The long statistics are served as tables of terms, vocabulary entries and merges."""
