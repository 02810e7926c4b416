"""The measures and the verdict, over a table."""
