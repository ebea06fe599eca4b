"""This package loads tokenizers from files and from the Hugging Face Hub."""
