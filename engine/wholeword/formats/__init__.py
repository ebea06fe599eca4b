"""This package imports, exports and runs tokenizer files. Its top modules are shared by its folders."""
