"""The one place where a user's tensors become our network."""

from typing import TYPE_CHECKING, Any

import numpy as np

from viz_attn.arrays import FloatArray
from viz_attn.errors import InputError
from viz_attn.keras_import.settings import Settings
from viz_attn.keras_import.structure import Structure
from viz_attn.settings import limit

if TYPE_CHECKING:
    from viz_attn.nn.classifier import BiRNNAttention


def options(structure: Structure, settings: Settings) -> dict[str, Any]:
    """The fields of our architecture that the settings decide."""

    def each(key: str, value: Any, count: int) -> list[Any]:
        if isinstance(value, list) and len(value) != count:
            raise InputError(f"{key} lists {len(value)} values, but there are {count} such layers.")
        return value if isinstance(value, list) else [value] * count

    depth, hidden = len(structure.rnns), len(structure.denses) - 1
    gates = each("recurrent_activation", settings["recurrent_activation"], depth)
    skips = each("rnn_skips_padding", settings["rnn_skips_padding"], depth)
    skips = [i == 0 if value == "first" else value for i, value in enumerate(skips)]
    cells = each("cell_activation", settings["cell_activation"], depth)
    cudnn = [rnn.cudnn for rnn in structure.rnns]  # its functions are fixed
    return {
        "recurrent_activation": ["sigmoid" if c else f for c, f in zip(cudnn, gates, strict=True)],
        "cell_activation": ["tanh" if c else f for c, f in zip(cudnn, cells, strict=True)],
        "pooling": settings["pooling"],
        "dense_activation": each("dense_activation", settings.get("dense_activation"), hidden),
        "last_activation": settings["output_activation"],
        "rnn_skips_padding": skips if len(set(skips)) > 1 else skips[0],
        "attention_skips_padding": settings["attention_skips_padding"],
    }


def network(
    structure: Structure, settings: Settings, table: FloatArray | None = None, **extras: Any
) -> "BiRNNAttention":
    """Our network, with the user's weights in it. `table` takes the embedding's place."""
    table = structure.embedding.arrays[0] if table is None else table
    maxlen, most = settings["maxlen"], limit("classifier_tokens")
    fields = structure.sizes | options(structure, settings) | extras
    fields |= {"maxlen": maxlen, "vocab_size": len(table)}
    if maxlen is None and settings.get("oov_id") != 0:  # with no padding, there is none to see
        fields |= {"rnn_skips_padding": True, "attention_skips_padding": True}
    if maxlen is not None and not 0 < maxlen <= most:
        raise InputError(
            f"maxlen is {maxlen:,}, and must lie between 1 and {most:,}. "
            "VIZ_ATTN_MAX_CLASSIFIER_TOKENS raises the limit."
        )
    from viz_attn.nn.classifier import BiRNNAttention
    from viz_attn.nn.zero_copy import borrowing

    dtype = "float16" if table.dtype == np.float16 else "float32"
    filled = borrowing(table.astype(dtype, copy=False))
    model = BiRNNAttention(embedding_initializer=filled, embedding_dtype=dtype, **fields)
    layers: list[Any] = [*model.rnns, model.pooling, *model.hidden, model.classifier]
    for layer, block in zip(layers, structure.blocks, strict=True):
        layer.set_weights(block.weights)
    return model
