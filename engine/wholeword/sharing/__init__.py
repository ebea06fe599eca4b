"""This package audits a finished tokenizer, and publishes a copy that quotes nothing of its corpus."""
