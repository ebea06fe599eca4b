"""This package measures a model before and after its rows change, and judges the result."""
