"""The Share button, and all that is behind it."""
