"""See where a model looks, and whether to believe it."""

from viz_attn.classifier import Classifier
from viz_attn.errors import InputError
from viz_attn.loading import load_classifier
from viz_attn.maps import AttentionMaps
from viz_attn.results import Explanation

__all__ = [
    "AttentionMaps",
    "Classifier",
    "Explanation",
    "InputError",
    "load_classifier",
]
