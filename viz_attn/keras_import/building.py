"""The one place where a user's tensors become our network."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from viz_attn.architecture import RULES, Architecture
from viz_attn.arrays import FloatArray
from viz_attn.keras_import.network import check_length
from viz_attn.keras_import.settings import SETTINGS, Settings
from viz_attn.keras_import.structure import Structure

if TYPE_CHECKING:
    from viz_attn.nn.classifier import BiRNNAttention

SHARED = [key for key in SETTINGS if key in RULES]  # settings that are options too


def architecture_of(structure: Structure, settings: Settings) -> Architecture:
    options = {key: settings[key] for key in SHARED}
    if options["rnn_skips_padding"] == "first":
        options["rnn_skips_padding"] = [rnn is structure.rnns[0] for rnn in structure.rnns]
    if options["maxlen"] is None and settings.get("oov_id") != 0:  # there is no padding to see
        options |= {"rnn_skips_padding": True, "attention_skips_padding": True}
    a = Architecture(**structure.sizes, **options, last_activation=settings["output_activation"])
    for name, fixed in {"recurrent_activation": "sigmoid", "cell_activation": "tanh"}.items():
        pairs = zip(structure.rnns, a.each(name), strict=True)
        options[name] = [fixed if rnn.cudnn else function for rnn, function in pairs]
    return replace(a, **options)


def network(
    structure: Structure, a: Architecture, table: FloatArray | None = None, metadata: str = ""
) -> "BiRNNAttention":
    """Our network, with the user's weights in it. `table` takes the embedding's place."""
    check_length(a.maxlen)
    from viz_attn.nn.classifier import BiRNNAttention
    from viz_attn.nn.zero_copy import initializer_of

    table = structure.embedding.arrays[0] if table is None else table
    dtype = "float16" if table.dtype == np.float16 else "float32"
    a = replace(a, vocab_size=len(table), embedding_dtype=dtype)
    model = BiRNNAttention(metadata, initializer_of(table.astype(dtype, copy=False)), **vars(a))
    layers: list[Any] = [*model.rnns, model.pooling, *model.hidden, model.classifier]
    for layer, block in zip(layers, structure.blocks, strict=True):
        layer.set_weights(block.weights)
    return model
