"""Any text model from transformers, run by its own code. Importing these files loads PyTorch."""
