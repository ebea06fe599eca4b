"""Advice says what each way of changing a model's tokenizer would buy on a corpus."""
