"""This package has a trainer for each algorithm. A trainer turns weighted words into a vocabulary."""
