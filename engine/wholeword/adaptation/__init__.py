"""Fits a pretrained model to another tokenizer. Only this package needs torch and transformers."""
