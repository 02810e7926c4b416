"""The parts of the Classifier page."""
