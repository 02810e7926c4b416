"""A Keras model in memory, taken apart into what reads the text and what takes the ids."""

from collections.abc import Callable
from functools import reduce
from typing import Any, NamedTuple

import tensorflow as tf
from tensorflow import Tensor

from viz_attn.errors import InputError


class Parts(NamedTuple):
    network: Callable[[Tensor], Any]
    length: int | None  # of its input, if that is fixed
    vectorizer: Any  # the TextVectorization that it begins with, if any


def take_apart(model: Any) -> Parts:
    """It may be of Keras 3 or of tf_keras, so its classes are known by what they have."""
    vectorizer = next((layer for layer in model.layers if is_vectorizer(layer)), None)
    if vectorizer and hasattr(model, "add"):  # a Sequential, which may not have been built
        rest = model.layers[model.layers.index(vectorizer) + 1 :]
        return Parts(lambda ids: reduce(called, rest, ids), None, vectorizer)
    if not (inputs := getattr(model, "inputs", None)):  # a subclass
        if vectorizer:
            raise InputError(
                "This model's own code calls its TextVectorization. Pass a model that takes ids, "
                "and give that layer as tokenizer=."
            )
        return Parts(lambda ids: called(ids, model), None, None)
    if len(inputs) != 1 or (not vectorizer and len(inputs[0].shape) != 2):
        shapes = " and ".join(str(tuple(each.shape)) for each in inputs)
        raise InputError(
            f"The model takes inputs of shape {shapes}. Only one that takes a row of ids for each "
            "text can be explained, so not one with side inputs, or one that reads by sentence."
        )
    if vectorizer:
        functional = next(c for c in type(model).__mro__ if c.__name__ == "Model")
        model = functional(vectorizer.output, model.outputs)
    [ids] = model.inputs
    return Parts(lambda x: called(tf.cast(x, ids.dtype), model), ids.shape[1], vectorizer)


def called(x: Tensor, layer: Any) -> Any:
    return layer(x, training=False)


def is_vectorizer(layer: Any) -> bool:
    return any(kind.__name__ == "TextVectorization" for kind in type(layer).__mro__)


def pieces_by(vectorizer: Any) -> Callable[[str], list[str]]:
    """The strings that it looks up, after its owner's own `standardize` and `split`."""

    def pieces(text: str) -> list[str]:
        found = vectorizer._preprocess(tf.constant([text]))[0]
        return [piece.decode(errors="replace") for piece in found.numpy() if piece]

    return pieces
