"""The mathematics, as Keras layers. Importing this lets plain Keras open our saved models."""

from viz_attn.nn import backend  # noqa: F401 (before anything imports Keras)
from viz_attn.nn.attention import MultiHeadAttention
from viz_attn.nn.classifier import BiRNNAttention
from viz_attn.nn.lone_attention import LoneAttention
from viz_attn.nn.pooling import ContextPooling, KeyQueryPooling, RaffelPooling
from viz_attn.nn.rnn import BiRNN
from viz_attn.nn.softmax import masked_softmax

__all__ = [
    "BiRNN",
    "BiRNNAttention",
    "ContextPooling",
    "KeyQueryPooling",
    "LoneAttention",
    "MultiHeadAttention",
    "RaffelPooling",
    "masked_softmax",
]
