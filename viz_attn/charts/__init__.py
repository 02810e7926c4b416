"""Results drawn as figures, by pure functions."""
