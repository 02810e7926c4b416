"""See where a model looks, and whether to believe it."""

from viz_attn.classifier import Classifier
from viz_attn.errors import InputError
from viz_attn.evaluation import Evaluation, evaluate
from viz_attn.files.npz import load_maps
from viz_attn.files.tables.table import Table, read_table
from viz_attn.loading import load_attention_layer, load_classifier
from viz_attn.maps import AttentionMaps
from viz_attn.positions import position_encoding, sentence_vector
from viz_attn.reliance import relied_words
from viz_attn.results import Explanation
from viz_attn.scores import head_scores
from viz_attn.training.run import train
from viz_attn.transformer import Transformer, load_transformer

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
