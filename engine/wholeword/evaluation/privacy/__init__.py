"""This package checks what a vocabulary may give away about its corpus."""
