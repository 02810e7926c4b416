"""Keras's own layers, with their options and tensors checked.

A config only picks from the table `LAYERS`. A layer with any other option in use is refused.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from viz_attn.errors import InputError
from viz_attn.files.contents import Json, Layer
from viz_attn.graph import LAYERS, Node, Weight, in_the_way, leaves
from viz_attn.keras_import import blocks

CELLS = ("LSTM", "GRU", "SimpleRNN", "CuDNNLSTM", "CuDNNGRU")
RECURRENT = (*CELLS, "RNN", "Bidirectional")
CELL_OPTIONS = (
    "units activation recurrent_activation use_bias reset_after return_sequences return_state "
    "go_backwards zero_output_for_mask"
)
NO_EFFECT = re.compile(r"Identity|GaussianNoise|\w*Dropout(1D)?|ActivityRegularization")
HARMLESS = re.compile(  # they act only in training, or only on speed
    r"name|trainable|dtype|seed|.*(initializer|regularizer|constraint|dropout)|batch_input_shape"
    r"|input_length|momentum|synchronized|unit_forget_bias|implementation|unroll|use_cudnn|cell"
    r"|renorm_momentum|flash_attention|(query|key|value)_shape|lora_\w+"
)
TELLTALES = {  # people give their own layers these names too, but seldom these keys
    "Embedding": "embeddings_regularizer",
    "Dense": "kernel_regularizer",
    "Conv1D": "dilation_rate",
    "BatchNormalization": "momentum",
    "Attention": "use_scale",
    "AdditiveAttention": "use_scale",
    "MultiHeadAttention": "attention_axes",
    "LayerNormalization": "axis",
    "TextVectorization": "output_mode",
    **dict.fromkeys(CELLS, "units"),
    **dict.fromkeys(["Bidirectional", "TimeDistributed"], "layer"),
    "RNN": "cell",
}
SIZES = {  # option → the tensor and axis that must agree with it
    "input_dim": (0, 0),
    "output_dim": (0, 1),
    "units": (0, -1),
    "filters": (0, -1),
    "kernel_size": (0, 0),
    "num_heads": (0, 1),
    "key_dim": (0, 2),
}
LARGEST_OPTION = 100_000


def is_built_in(layer: Json) -> bool:
    """A .keras file says so, and has a null module for a script's own class. An .h5 doesn't."""
    kind, config = str(layer["class_name"]), layer.get("config") or {}
    if "module" in layer:
        ours = re.match(r"(tf_)?keras(\.|$)|tensorflow\.python", str(layer["module"]))
        return bool(ours) and kind != "Lambda"
    if kind in TELLTALES:
        return TELLTALES[kind] in config and "step_dim" not in config
    if always := set(LAYERS.get(kind, "").split()) - {"data_format", "keepdims"}:
        return not always.isdisjoint(config)
    return "name" in config and bool(kind in (*LAYERS, "InputLayer") or NO_EFFECT.fullmatch(kind))


def prepared(node: Node, parts: Sequence[Layer], major: int) -> Node:
    """With only the options that matter, as today's Keras spells them, and its tensors in order."""
    if node.kind == "BiRNN" and node.ours:
        return recurrent(*as_bidirectional(node, parts), major)
    if node.kind == "TimeDistributed":
        inner = node.config["layer"]
        each = inner["class_name"] in ("Dense", "Activation", "ReLU", "LeakyReLU", "ELU")
        if not (is_built_in(inner) and (each or NO_EFFECT.fullmatch(inner["class_name"]))):
            raise in_the_way(node, "runs a layer or model of its own on each step")
        node = replace(node, kind=inner["class_name"], config=inner["config"] | {"each": True})
    if (node.kind, major) == ("Identity", 2) and not parts:  # like a function, it drops the mask
        return replace(node, origin="operator", kwargs={})
    if NO_EFFECT.fullmatch(node.kind):
        node = replace(node, kind="Identity", config={})
    if node.kind in RECURRENT:
        return recurrent(node, parts, major)
    if node.kind not in LAYERS:
        raise in_the_way(node, "is not among the layers of Keras that are known here")
    if node.kind == "BatchNormalization" and node.kwargs.get("training"):
        raise in_the_way(node, "is called with training=True, and so depends on the whole batch")
    ungrouped = {"groups": None} if (node.kind, node.config.get("groups")) == ("Conv1D", 1) else {}
    options = chosen(node, node.config | ungrouped, f"{LAYERS[node.kind]} each", major)
    if node.kind == "MultiHeadAttention":
        parts = sorted(parts, key=blocks.role_order)
    arrays = [array for part in parts for array in part.arrays]
    if node.kind in ("Embedding", "Dense", "Conv1D", "MultiHeadAttention"):
        check_sizes(node, options, parts)
    elif parts and not re.search("Normalization|Attention|PReLU", node.kind):
        raise misfit(parts[0])
    return replace(node, config=options, weights=[Weight(array) for array in arrays])


def chosen(node: Node, config: Json, names: str, major: int) -> Json:
    options = {key: config[key] for key in names.split() if key in config}
    for key, value in config.items():
        if key not in options and value and not HARMLESS.fullmatch(key):
            raise in_the_way(node, f"has {key:.40}={value!s:.40}, which isn't followed here")
    for key in options.keys() & {"activation", "recurrent_activation"}:
        options[key] = function(options[key], major)
    free = [value for key, value in options.items() if key not in SIZES]
    if any(abs(number) > LARGEST_OPTION for number in leaves(free, int)):
        raise in_the_way(node, "has an option far too large")
    return options


def function(value: Any, major: int) -> Any:
    """An activation's name, or the kind and options of a layer that was given as one."""
    if isinstance(value, dict) and isinstance(value.get("config"), dict):
        if not is_built_in(value):
            return f"{value['class_name']!s:.40} of your own"
        kind = value["class_name"] if value["class_name"] in ("ReLU", "LeakyReLU", "ELU") else ""
        names = LAYERS.get(kind, "").split()
        return [value["class_name"], {k: v for k, v in value["config"].items() if k in names}]
    name = str(value["config"] if isinstance(value, dict) else value or "linear")[:60]
    same = {"swish": "silu", "softmax_v2": "softmax", "hard_sigmoid": f"hard_sigmoid_keras{major}"}
    return same.get(name, name)


def check_sizes(node: Node, options: Json, parts: Sequence[Layer]) -> None:
    count = 4 if node.kind == "MultiHeadAttention" else 1
    each = 1 if node.kind == "Embedding" or not options.get("use_bias", True) else 2
    if len(parts) < count:
        raise missing(node)
    for part in parts:
        if len(part.shapes) < each:
            raise InputError(f"The tensor {blocks.lacking(part)} is missing. Save the model again.")
        if len(part.shapes) > each or len(parts) > count:
            raise misfit(part if len(part.shapes) > each else parts[-1])
    shapes = [part.shapes[0] for part in parts]
    sizes = {key: shapes[tensor][axis] for key, (tensor, axis) in SIZES.items() if key in options}
    if count == 4:
        sizes |= {"value_dim": shapes[2][2], "output_shape": shapes[3][2]}
    for key, size in sizes.items():
        if options.get(key) and np.ravel(options[key]).tolist() != [size]:
            raise misfit(parts[0])
    options |= sizes


def recurrent(node: Node, parts: Sequence[Layer], major: int) -> Node:
    """Every RNN becomes one kind, with the options of each direction under `cells`."""
    sides: list[Json] = [{"class_name": node.kind, "config": node.config}]
    if node.kind == "Bidirectional":
        forward = node.config["layer"]
        turned = forward["config"] | {"go_backwards": not forward["config"].get("go_backwards")}
        sides = [forward, node.config.get("backward_layer") or forward | {"config": turned}]
        parts = sorted(parts, key=lambda p: blocks.DIRECTION.sub(r"\2", p.path) == "backward")
    if len(parts) != len(sides):
        raise missing(node) if len(parts) < len(sides) else misfit(parts[-1])
    cells, weights = [], []
    for side, part in zip(sides, parts, strict=True):
        inner = side["config"].get("cell") or side
        kind = str(inner["class_name"]).removesuffix("Cell")
        config = inner["config"] | side["config"]
        if kind not in CELLS or not is_built_in(inner | {"class_name": kind}):
            raise in_the_way(node, f"has a cell of its own, {kind:.60}")
        options, arrays = cell(kind, chosen(node, config, CELL_OPTIONS, major), part)
        cells.append(options)
        weights += [Weight(array, owner=str(len(cells))) for array in arrays]
    config = {"cells": cells, "merge_mode": node.config.get("merge_mode", "concat")}
    return replace(node, kind="RNN", origin="layer", config=config, weights=weights)


def as_bidirectional(node: Node, parts: Sequence[Layer]) -> tuple[Node, list[Layer]]:
    """Our own layer, which someone has used in a model of theirs."""
    [part] = parts
    sides = [replace(half, path=side) for side, half in blocks.unstack(part).items()]
    config = {key: value for key, value in node.config.items() if key != "cell"}
    kind = "LSTM" if node.config["cell"] == "lstm" else "GRU"
    layer = {"class_name": kind, "config": config | {"return_sequences": True}}
    return replace(node, kind="Bidirectional", config={"layer": layer}), sides


def cell(kind: str, options: Json, part: Layer) -> tuple[Json, list[Any]]:
    """A missing bias becomes zeros, and CuDNN's layout becomes the usual one."""
    biased = options.pop("use_bias", True)
    if biased and len(part.shapes) == 2:
        raise InputError(f"The tensor {blocks.lacking(part)} is missing. Save the model again.")
    if len(part.shapes) != 2 + bool(biased) or options["units"] != part.shapes[1][0]:
        raise misfit(part)
    if kind == "SimpleRNN":
        if part.shapes[0][1:] != (options["units"],):
            raise misfit(part)
        zeros = np.zeros(options["units"], np.float32)
        return options | {"kind": kind}, [*part.arrays, zeros][:3]
    block = blocks.cell(part)
    if block.kind.startswith("gru") != kind.endswith("GRU"):
        raise misfit(part)
    after = block.kind == "gru" and bool(biased or options.get("reset_after"))
    options |= {"kind": kind.removeprefix("CuDNN")}
    options |= {"reset_after": after} if kind.endswith("GRU") else {}
    if block.cudnn:
        options |= {"activation": "tanh", "recurrent_activation": "sigmoid", "cudnn": True}
    return options, blocks.in_keras_layout(block.weights[: 3 + after])


def missing(node: Node) -> InputError:
    return InputError(f"The tensors of {node} are missing. Save the model again.")


def misfit(layer: Layer) -> InputError:
    return InputError(
        f"The model's config doesn't fit {layer!s:.400}. Upload weights and a config that were "
        "saved together."
    )
