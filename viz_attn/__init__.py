"""See where a model looks, and whether to believe it."""

from viz_attn.errors import InputError
from viz_attn.evaluation.reliance import relied_words
from viz_attn.evaluation.scores import Evaluation
from viz_attn.evaluation.scoring import evaluate
from viz_attn.explain.classifier import Classifier
from viz_attn.files.npz import load_maps
from viz_attn.files.tables.table import Table, read_table
from viz_attn.hub.loading import load_transformer
from viz_attn.loading import load_attention_layer, load_classifier
from viz_attn.models.transformer import Transformer
from viz_attn.positions import position_encoding, sentence_vector
from viz_attn.results.explanation import Explanation
from viz_attn.results.head_scores import head_scores
from viz_attn.results.maps import AttentionMaps
from viz_attn.training.run import train
from viz_attn.ui.launch import launch

__all__ = [
    "AttentionMaps",
    "Classifier",
    "Evaluation",
    "Explanation",
    "InputError",
    "Table",
    "Transformer",
    "evaluate",
    "head_scores",
    "launch",
    "load_attention_layer",
    "load_classifier",
    "load_maps",
    "load_transformer",
    "position_encoding",
    "read_table",
    "relied_words",
    "sentence_vector",
    "train",
]
