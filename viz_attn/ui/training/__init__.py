"""The part of the Your model page that trains on a table."""
