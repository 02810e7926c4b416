"""What a model made of a text, as frozen NumPy data."""
