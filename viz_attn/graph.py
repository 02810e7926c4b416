"""A Keras model as plain data: the calls that lead from its ids to its answer, in order."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from viz_attn.arrays import FloatArray
from viz_attn.errors import InputError

SNIPPET = """import viz_attn
classifier = viz_attn.load_classifier(model, tokenizer=tokenizer)
viz_attn.launch(classifier)"""
FROM_MEMORY = "Open it from memory, where its own code runs:", SNIPPET
FORM = "form_of_"
LAYERS = {  # Keras's own that can be opened, besides the RNNs, and which of their options matter
    "Embedding": "input_dim output_dim mask_zero",
    "Dense": "units activation use_bias",
    "Conv1D": "filters kernel_size strides padding data_format dilation_rate activation use_bias",
    "LayerNormalization": "axis epsilon center scale rms_scaling",
    "BatchNormalization": "axis epsilon center scale",
    "GroupNormalization": "groups axis epsilon center scale",
    "UnitNormalization": "axis",
    "MultiHeadAttention": "num_heads key_dim value_dim use_bias output_shape attention_axes "
    "dropout sliding_window",
    "Attention": "use_scale score_mode causal",
    "AdditiveAttention": "use_scale causal",
    "Activation": "activation",
    "Softmax": "axis",
    "ReLU": "max_value negative_slope threshold",
    "LeakyReLU": "negative_slope alpha",
    "ELU": "alpha",
    "PReLU": "shared_axes",
    "Masking": "mask_value",
    "Rescaling": "scale offset",
    "Flatten": "data_format",
    "Reshape": "target_shape",
    "Permute": "dims",
    "RepeatVector": "n",
    "ZeroPadding1D": "padding",
    "Cropping1D": "cropping",
    "Concatenate": "axis",
    "Dot": "axes normalize",
    "Identity": "",
    **dict.fromkeys(["Add", "Subtract", "Multiply", "Average", "Maximum", "Minimum"], ""),
    **dict.fromkeys(["MaxPooling1D", "AveragePooling1D"], "pool_size strides padding data_format"),
    **dict.fromkeys(["GlobalMaxPooling1D", "GlobalAveragePooling1D"], "data_format keepdims"),
}


@dataclass(frozen=True)
class Ref:
    """One output of an earlier node."""

    node: int
    output: int = 0


@dataclass(frozen=True)
class Asked:
    """An option that no file records. The setting may list a value for each of `among` layers."""

    setting: str
    layer: int = 0
    among: int = 1


@dataclass(frozen=True, eq=False)
class Weight:
    array: FloatArray
    role: Literal["kernel", "bias", "gain", ""] = ""  # where a name or a place tells
    owner: str = ""  # the layer inside a custom layer that holds it


@dataclass(frozen=True, eq=False)
class Node:
    """One call. The code of a custom layer or a Lambda is its author's, and is in no file."""

    name: str
    kind: str  # its class or function
    origin: Literal["layer", "operator", "custom"]
    config: dict[str, Any] = field(default_factory=dict)
    args: Sequence[Any] = ()  # plain values and lists, with a Ref for each tensor
    kwargs: dict[str, Any] = field(default_factory=dict)
    place: tuple[int, ...] = ()  # in the config's list of layers, and in those nested in it
    weights: Sequence[Weight] = ()
    ours: bool = False  # a layer of viz_attn.nn, so its code is known

    @property
    def inputs(self) -> list[Ref]:
        return list(leaves([self.args, self.kwargs], Ref))

    @property
    def setting(self) -> str:
        """That which names its form. Layers of one class share their code, but Lambdas don't."""
        words = re.sub("(?<=[a-z])(?=[A-Z])", "_", self.kind)
        name = self.name if self.kind == "Lambda" else words
        return self.config.get("setting") or FORM + re.sub(r"\W", "_", name.lower())[:60]

    def __str__(self) -> str:
        return f"{self.name[:60]} ({self.kind[:60]})"


@dataclass(frozen=True, eq=False)
class Graph:
    nodes: Sequence[Node]  # the first gives the ids, and the last the answer
    version: tuple[int, ...]  # of the Keras that wrote it: (2, 15), or only (3,)
    standalone: bool = False  # Keras up to 2.3, and not the copy inside TensorFlow
    length: int | None = None


def leaves(value: Any, kind: type) -> Iterator[Any]:
    if isinstance(value, kind):
        yield value
    elif isinstance(value, list | tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from leaves(item, kind)


def swapped(value: Any, kind: type, swap: Callable[[Any], Any]) -> Any:
    """The same lists and dicts, with each leaf of this kind replaced."""
    if isinstance(value, kind):
        return swap(value)
    if isinstance(value, dict):
        return {key: swapped(item, kind, swap) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(swapped(item, kind, swap) for item in value)
    return value


def in_the_way(layer: object, problem: str) -> InputError:
    reason = f"The layer {layer} {problem}, so this model can't be opened from its files."
    return InputError(reason, *FROM_MEMORY)
