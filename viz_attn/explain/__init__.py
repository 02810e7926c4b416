"""The measures and the verdict, for any model."""
