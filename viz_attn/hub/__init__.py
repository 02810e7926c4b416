"""Transformers as Hugging Face stores them → a blueprint, plain arrays and a tokenizer."""
