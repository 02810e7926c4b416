"""From labelled texts to a classifier."""
