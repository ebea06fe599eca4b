"""This package checks that what is read is what the user meant."""
