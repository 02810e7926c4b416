"""Keras's own layers, given their masks as the Keras that wrote the model gave them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from itertools import groupby
from typing import Any

import numpy as np
import tensorflow as tf
from keras import layers
from tensorflow import Tensor

from viz_attn.graph import LAYERS, Asked, Node, in_the_way, leaves, swapped
from viz_attn.nn.forward import traced
from viz_attn.nn.operators import FUNCTIONS
from viz_attn.nn.zero_copy import initializer_of

CLASSES = {name: getattr(layers, name) for name in (*LAYERS, "LSTM", "GRU", "SimpleRNN")}
CELLS = (layers.LSTM, layers.GRU, layers.SimpleRNN)
WIDTH_AXIS = {layers.Dense: 0, layers.Conv1D: 1} | dict.fromkeys(CELLS, 0)  # of the kernel
JOINS: dict[Any, Callable[[Tensor, Tensor], Tensor]] = {
    "concat": lambda a, b: tf.concat([a, b], -1),
    "sum": tf.add,
    "mul": tf.multiply,
    "ave": lambda a, b: (a + b) / 2,
}


@dataclass(frozen=True, eq=False)
class Value:
    tensor: Tensor
    mask: Tensor | None = None


@dataclass(frozen=True, eq=False)
class Context:
    """What a call may need beside its arguments."""

    ids: Tensor
    ask: Callable[[str], Any]  # a setting
    version: Callable[[], tuple[int, ...]]  # of Keras, which may have to be asked too
    standalone: bool
    sketch: bool = False  # only shapes are wanted

    def answer(self, option: Asked) -> Any:
        value = self.ask(option.setting)
        if value == "first":
            return option.layer == 0
        return value[option.layer] if isinstance(value, list) else value


class BuiltIn:
    """One node. Its Keras layer is made when the shapes of its inputs are known."""

    def __init__(self, node: Node) -> None:
        self.node, self.made = node, dict[str, Any]()

    def __call__(self, context: Context, *args: Any, **kwargs: Any) -> list[Value]:
        options = swapped(self.node.config, Asked, context.answer)
        kwargs = {k: v for k, v in kwargs.items() if v is not None and k != "training"}
        if not args:
            args = (kwargs.pop(next(k for k in ("inputs", "sequences", "query") if k in kwargs)),)
        if self.node.kind == "RNN":
            return self.recur(context, options, list(leaves(args, Value)), **kwargs)
        kind = CLASSES[self.node.kind]
        if kind is layers.MultiHeadAttention:
            return self.multi_head(context, options, *args, **kwargs)
        [given] = args
        values = list(map(as_value, each_of(given)))
        masks = [value.mask for value in values]
        if "mask" in kwargs and any(recorded := each_of(kwargs.pop("mask"))):
            masks = [mask and mask.tensor for mask in recorded]
        tensors = [tf.identity(value.tensor) for value in values]  # Keras ties masks to tensors
        x = tensors if isinstance(given, list) else tensors[0]
        each, causal = options.pop("each", False), options.pop("causal", False)
        layer = self.layer(kind, options, x)
        if isinstance(layer, layers.Attention):
            kwargs["use_causal_mask"] = causal or kwargs.get("use_causal_mask", False)
            result, *scores = each_of(layer.call(x, mask=masks, **kwargs))
            return [Value(result, masks[0]), *map(Value, scores)]
        if kwargs:
            raise in_the_way(self.node, f"is called with {next(iter(kwargs)):.40}")
        if isinstance(given, list):
            return [merged(context, layer, tensors, masks)]
        reads = kind in (layers.GlobalAveragePooling1D, layers.Softmax)
        result = layer.call(x, mask=masks[0]) if reads else layer.call(x)
        if not layer.supports_masking or (mask := layer.compute_mask(x, masks[0])) is None:
            return [Value(result)]
        if kind is layers.Rescaling and context.version() < (3,):
            return [Value(result)]
        return [Value(result, mask if not each or hands_on(context) else None)]

    def layer(self, kind: Any, options: dict[str, Any], *inputs: Any, side: int = 0) -> Any:
        shapes = [tf.nest.map_structure(lambda x: x.shape, each) for each in inputs]
        widths = [shape[-1] for shape in tf.nest.flatten(shapes)]
        sizes = widths if self.node.weights else [shape[1:] for shape in tf.nest.flatten(shapes)]
        key = repr([options, side, kind is layers.Embedding or sizes])
        if key not in self.made:
            groups = [list(group) for _, group in groupby(self.node.weights, lambda w: w.owner)]
            arrays = [weight.array for weight in groups[side]] if groups else []
            width = shapes[0][1] if options.get("data_format") == "channels_first" else widths[0]
            if kind in WIDTH_AXIS and arrays[0].shape[WIDTH_AXIS[kind]] != width:
                raise ValueError(f"its tensors don't take {width} inputs")
            shapes = tf.nest.map_structure(lambda shape: (None, *shape[1:]), shapes)
            with tf.init_scope():
                self.made[key] = built(self.node, kind, options, arrays, shapes)
        return self.made[key]

    def recur(
        self,
        context: Context,
        options: dict[str, Any],
        inputs: list[Value],
        initial_state: Any = (),
        mask: Any = None,
    ) -> list[Value]:
        x, starts = inputs[0], [*inputs[1:], *leaves(initial_state, Value)]
        seen = next((given.tensor for given in leaves(mask, Value)), x.mask)
        if "skips" in options:
            seen = context.ids != 0 if options["skips"] else None
        cells, sequences, states = options["cells"], [], []
        for side, cell in enumerate(cells):
            own = {key: value for key, value in cell.items() if key not in ("kind", "cudnn")}
            if len(cells) == 2:  # the old Keras repeats the last output over padding
                own["zero_output_for_mask"] = own["return_sequences"] and not context.standalone
            layer = self.layer(CLASSES[cell["kind"]], own, x.tensor, side=side)
            share = len(starts) // len(cells)
            start = [value.tensor for value in starts[side * share :][:share]]
            if context.sketch:  # tracing a loop is slow
                state = tf.zeros((x.tensor.shape[0], own["units"]))
                steps = tf.zeros((*x.tensor.shape[:2], own["units"]))
                y = steps if own.get("return_sequences") else state
                last = [state] * (1 + (cell["kind"] == "LSTM")) * bool(own.get("return_state"))
            else:
                skipped = None if cell.get("cudnn") else seen
                y, *last = each_of(looped(layer, x.tensor, start, skipped))
            sequences.append(tf.reverse(y, [1]) if side and own["return_sequences"] else y)
            states += last
        if len(cells) == 2 and options["merge_mode"]:
            sequences = [JOINS[options["merge_mode"]](*sequences)]
        keeps = seen is not None and cells[0].get("return_sequences") and "skips" not in options
        handed = seen if keeps and hands_on(context) else None
        return [*(Value(y, handed) for y in sequences), *map(Value, states)]

    def multi_head(
        self,
        context: Context,
        options: dict[str, Any],
        query: Value,
        value: Value,
        key: Value | None = None,
        **kwargs: Any,
    ) -> list[Value]:
        inputs = {"query": query, "value": value, "key": key or Value(value.tensor)}
        masks = {name: given.mask for name, given in inputs.items()}
        masks |= {n: kwargs.pop(f"{n}_mask").tensor for n in inputs if f"{n}_mask" in kwargs}
        known = {name: mask for name, mask in masks.items() if mask is not None}
        known = known if known and context.version() >= (2, 10) else {}
        visible = [m[:, :, None] if name == "query" else m[:, None] for name, m in known.items()]
        if (given := kwargs.pop("attention_mask", None)) is not None:
            visible.append(tf.cast(as_value(given).tensor, bool))
        if visible and visible[-1].shape.rank == 4:
            visible = [mask[:, None] if mask.shape.rank == 3 else mask for mask in visible]
        # A query that sees nothing gets even weights, or since 3.10 none if the layer has dropout
        # or returns its scores.
        scores = bool(kwargs.pop("return_attention_scores", False))
        zeros = visible and context.version() >= (3, 10) and (scores or options.get("dropout"))
        tensors = [tf.identity(given.tensor) for given in inputs.values()]
        kernels = [w.array for w in self.node.weights if w.array.ndim == 3]
        if [x.shape[-1] for x in tensors] != [len(kernels[i]) for i in (0, 2, 1)]:
            raise ValueError("its tensors don't fit its inputs")
        layer = self.layer(layers.MultiHeadAttention, options | {"dropout": 0.0}, *tensors)
        mask = reduce(tf.logical_and, visible) if visible else None
        attend = partial(layer.call, *tensors, attention_mask=mask, **kwargs)
        result, weights = attend(return_attention_scores=True) if zeros or scores else (None, None)
        if result is None or (visible and not zeros):
            result = attend()
        if scores and visible and not zeros:
            blind = tf.reduce_sum(weights, -1, keepdims=True) == 0
            weights = tf.where(blind, 1 / tf.cast(tf.shape(weights)[-1], tf.float32), weights)
        return [Value(result, known.get("query")), *[Value(weights)] * scores]


def each_of(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def as_value(given: Any) -> Value:
    return given if isinstance(given, Value) else Value(tf.constant(np.asarray(given, np.float32)))


def hands_on(context: Context) -> bool:
    """Whether an RNN or a TimeDistributed gives its mask to the next layer."""
    return context.version() < (3, 16)


def merged(context: Context, layer: Any, tensors: list[Tensor], masks: list[Any]) -> Value:
    given = [mask for mask in masks if mask is not None]
    if not given or isinstance(layer, layers.Dot):
        return Value(layer.call(tensors))
    longer = isinstance(layer, layers.Concatenate) and layer.axis % tensors[0].shape.rank == 1
    if not longer and context.version() < (3, 4):  # any mask hid a step; now it takes them all
        return Value(layer.call(tensors), tf.reduce_all(given, 0))
    for tensor, mask in zip(tensors, masks, strict=True):  # Multiply and Maximum look for it there
        tensor._keras_mask = mask
    return Value(layer.call(tensors), layer.compute_mask(tensors, masks))


def looped(layer: Any, x: Tensor, start: list[Tensor], mask: Tensor | None) -> Any:
    """Outside a trace, a loop runs many times faster as a graph."""
    if not tf.executing_eagerly():
        return layer.call(x, initial_state=start or None, mask=mask)
    graphs = vars(layer).setdefault("graphs", {})
    if (key := mask is None) not in graphs:
        shape = tf.TensorSpec([None, None, x.shape[-1]])
        states = [tf.TensorSpec([None, state.shape[-1]]) for state in start]
        masks = None if mask is None else tf.TensorSpec([None, None], bool)
        graphs[key] = traced(partial(looped, layer), shape, states, masks)
    return graphs[key](x, start, mask)


def built(
    node: Node, kind: Any, options: dict[str, Any], arrays: Sequence[Any], shapes: list[Any]
) -> Any:
    options = dict(options)
    if kind is layers.LeakyReLU and "alpha" in options:
        options["negative_slope"] = options.pop("alpha")
    if kind is layers.BatchNormalization and isinstance(options.get("axis"), list):
        [options["axis"]] = options["axis"]
    for key in options.keys() & {"activation", "recurrent_activation"}:
        options[key] = activation(node, options[key])
    if kind is layers.Embedding:
        [table], arrays = arrays, ()
        options["embeddings_initializer"] = initializer_of(table.astype(np.float32, copy=False))
    if kind in CELLS:
        options |= {"recurrent_initializer": "zeros"}
        options |= {} if kind is layers.SimpleRNN else {"use_cudnn": False}
    layer = kind(**options, dtype="float32")
    layer.build(*shapes)
    if kind is not layers.Embedding:
        layer.set_weights(arrays)
    return layer


def activation(node: Node, name: Any) -> Callable[[Tensor], Tensor]:
    if isinstance(name, list) and name[0] in ("ReLU", "LeakyReLU", "ELU"):
        return built(node, CLASSES[name[0]], name[1], (), [(None, None)]).call
    if not isinstance(name, str) or name not in FUNCTIONS:
        raise in_the_way(node, f"has the activation {name!s:.60}, which can't be reproduced here")
    return FUNCTIONS[name]
