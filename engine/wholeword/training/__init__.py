"""This package turns word counts into a vocabulary. `train.py` is the place to start reading."""
