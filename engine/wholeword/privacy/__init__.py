"""This package keeps people out of a vocabulary. `screen.py` is where an operation meets it."""
