"""From a name or files to a model."""

from pathlib import Path

from viz_attn.classifier import Classifier
from viz_attn.errors import InputError

BUNDLED = Path(__file__).parent / "bundled"
CLASSIFIERS = ("english", "english-raffel", "chinese")


def load_classifier(source: str = "english") -> Classifier:
    """A bundled classifier, by name."""
    if source not in CLASSIFIERS:
        raise InputError(f"There is no model {source!r}. Choose from {', '.join(CLASSIFIERS)}.")
    from viz_attn.nn.classifier import load_trusted

    return Classifier.restore(load_trusted(BUNDLED / f"{source}.keras"))
