"""This package decides how much each word counts in training."""
