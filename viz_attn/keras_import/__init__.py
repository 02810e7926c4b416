"""From a user's tensors, configs and settings to our own models."""
