"""This package splits documents into words and counts them."""
