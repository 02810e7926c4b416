"""The custom layers and Lambdas that are in circulation. No file says which one a model has."""

from viz_attn.nn.catalogue.poolings import poolings
from viz_attn.nn.catalogue.positions import positions
from viz_attn.nn.catalogue.self_attention import SELF_ATTENTION
from viz_attn.nn.catalogue.small import SMALL

CATALOGUE = SMALL | dict(poolings()) | SELF_ATTENTION | dict(positions())
