"""Texts, tokens, words and labels."""
