"""This package loads a pretrained model, changes its rows and ids, and writes it as a complete folder."""
