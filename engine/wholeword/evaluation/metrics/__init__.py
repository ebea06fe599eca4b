"""This package computes the report's figures."""
