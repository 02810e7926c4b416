"""What is too big for a link: its store, and its form in there."""
