"""Tables of texts: bytes → rows of cells (grid) → named columns (layout) → a `Table`."""
