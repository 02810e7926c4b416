"""The logits, embeddings and attention of any traced classifier, found by what they do.

Nothing here knows a layer. Attention is any tensor between the embeddings and the logits whose
values are non-negative and add up to 1 along an axis, by which it is multiplied with the tokens.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow import Tensor

from viz_attn.arrays import FloatArray
from viz_attn.errors import InputError
from viz_attn.nn.axes import Axes

COPIES = {"Identity", "Cast", "Reshape", "Squeeze", "ExpandDims", "Transpose", "EnsureShape"}
ACTIVATIONS = {"Softmax": "softmax", "LogSoftmax": "softmax", "Sigmoid": "sigmoid"}
LOOKUPS = {"ResourceGather", "GatherV2"}
WINDOWS = {"Conv2D", "MaxPool", "AvgPool"}  # TensorFlow does their 1D forms by these too
SHAPES = {"Shape", "ShapeN", "Size", "Rank", "ZerosLike", "OnesLike"}  # they read no values


@dataclass(frozen=True, eq=False)
class AttentionTensor:
    tensor: Tensor
    keys: int  # the axis that adds up to 1
    queries: int | None  # another axis over the tokens, if it is self-attention
    batched: bool  # whether its first axis is the text; if not, texts go one at a time
    covers: FloatArray | None = None  # (steps, tokens), if its steps are windows: rows add up to 1

    @property
    def bounded(self) -> bool:
        """Whether its scores come straight from a tanh."""
        op = self.tensor.op
        if op.type == "RealDiv":
            op = original(op.inputs[0]).op
        return op.type in ("Softmax", "Exp") and original(op.inputs[0]).op.type == "Tanh"

    def laid_out(self, values: FloatArray) -> FloatArray:
        """(texts, heads, queries, keys)"""
        axes = [self.keys] if self.queries is None else [self.queries, self.keys]
        length, texts = values.shape[self.keys], len(values) if self.batched else 1
        moved = np.moveaxis(values.astype(np.float32, copy=False), axes, range(-len(axes), 0))
        steps = moved.reshape(texts, -1, 1 if self.queries is None else length, length)
        if self.covers is None:
            return steps
        # A window's tokens share its weight evenly, and a token asks as its windows do.
        asking = self.covers.T / np.maximum(self.covers.sum(0), 1e-9)[:, None]
        return (steps if self.queries is None else asking @ steps) @ self.covers

    def laid_out_slopes(self, weights: FloatArray, slopes: FloatArray) -> FloatArray:
        """Weight × slope is a contribution, and a window's tokens share that too."""
        if self.covers is None:
            return self.laid_out(slopes)
        shares, parts = self.laid_out(weights), self.laid_out(weights * slopes)
        if self.queries is not None:  # each query is counted once, however many tokens it covers
            parts *= self.covers.sum(0)[:, None]
        return np.divide(parts, shares, out=np.zeros_like(parts), where=shares > 0)


def reached(starts: Iterable[Tensor], step: Callable[[Tensor], Iterable[Tensor]]) -> set[str]:
    """The names of all tensors that so many steps lead to, the starts included."""
    found, waiting = set[str](), list(starts)
    while waiting:
        if (tensor := waiting.pop()).name not in found:
            found.add(tensor.name)
            waiting += step(tensor)
    return found


def sources(tensor: Tensor) -> list[Tensor]:
    return [] if tensor.op.type in SHAPES else list(tensor.op.inputs)


def results(tensor: Tensor) -> list[Tensor]:
    return [out for op in tensor.consumers() if op.type not in SHAPES for out in op.outputs]


def original(tensor: Tensor) -> Tensor:
    while tensor.op.type in COPIES:
        tensor = tensor.op.inputs[0]
    return tensor


def answer_among(outputs: Any) -> Tensor:
    """A model may return its attention beside its answer, which is computed from that."""
    tensors = [t for t in tf.nest.flatten(outputs) if t is not None and t.dtype.is_floating]
    earlier = reached((s for tensor in tensors for s in sources(original(tensor))), sources)
    last = [tensor for tensor in tensors if original(tensor).name not in earlier]
    flat = [t for t in last if all(size == 1 for size in t.shape[1:-1])]
    if len(flat) != 1:
        shapes = ", ".join(str(tuple(tensor.shape)) for tensor in last)
        raise InputError(
            f"The model's outputs have the shapes {shapes}. A classifier gives one row of numbers "
            "for each text: pass keras.Model(model.input, that_output)."
        )
    return flat[0]


def logits_of(answer: Tensor) -> tuple[Tensor, str | None]:
    """What goes into the last activation, and its name, if the answer comes straight from one."""
    op = original(answer).op
    return (op.inputs[0], ACTIVATIONS[op.type]) if op.type in ACTIVATIONS else (answer, None)


def on_the_way(starts: list[Tensor], logits: Tensor) -> list[Tensor]:
    """The real-valued tensors that lie between them, in the order of their making."""
    between = reached(starts, results) & reached([logits], sources)
    tensors = (tensor for op in logits.graph.get_operations() for tensor in op.outputs)
    return [tensor for tensor in tensors if tensor.name in between and tensor.dtype.is_floating]


def embeddings_of(ids: Tensor, logits: Tensor) -> list[Tensor]:
    """The first tables that are looked up by the ids: each (B, T, width)."""

    def looked_up(tensor: Tensor) -> bool:
        return tensor.op.type in LOOKUPS and tensor.dtype.is_floating and tensor.shape.rank == 3

    first = reached([ids], lambda tensor: [] if looked_up(tensor) else results(tensor))
    found = [t for t in on_the_way([ids], logits) if looked_up(t) and t.name in first]
    if not found:
        raise InputError("The model has no Embedding layer that is given the ids of one text.")
    return found


def windows_among(tensors: Iterable[Tensor], length: int) -> dict[int, FloatArray]:
    """Pools and convolutions shorten a text. For each new length, the tokens that a step covers."""
    covers: dict[int, FloatArray] = {}
    for op in (tensor.op for tensor in tensors if tensor.op.type in WINDOWS):
        for axis in (1, 2):
            before, after = op.inputs[0].shape[axis], op.outputs[0].shape[axis]
            if before not in (length, *covers) or after in (length, 1, *covers):
                continue
            sizes = [1, *op.inputs[1].shape] if op.type == "Conv2D" else op.get_attr("ksize")
            size, starts = sizes[axis], np.arange(after) * op.get_attr("strides")[axis]
            if op.get_attr("padding") == b"SAME":
                starts -= max(starts[-1] + size - before, 0) // 2
            within = np.arange(before) - starts[:, None]
            inside = ((within >= 0) & (within < size)).astype(np.float32)
            inside /= inside.sum(1, keepdims=True)
            covers[after] = inside if before == length else inside @ covers[before]
    return covers


def attention_among(axes: Axes, logits: Tensor, texts: int, length: int) -> list[AttentionTensor]:
    """`axes` has seen the tensors' values on so many texts of this length."""
    seen = [(tensor, values) for tensor, values in axes.seen if tensor.op.type not in COPIES]
    found, windows = [], windows_among((tensor for tensor, _ in seen), length)
    for tensor, values in seen:
        for steps in (length, *windows):
            along = [axis for axis, size in enumerate(values.shape) if size == steps]
            along = along if steps == length else [axis for axis in along if axis]  # not the texts
            shares = [axis for axis in along if are_shares(values, axis)]
            if keys := [axis for axis in shares if axes.weighs_steps((tensor.name, axis))]:
                along = [axis for axis in along if (tensor.name, axis) in axes.along_text]
                queries = next((axis for axis in reversed(along) if axis != keys[-1]), None)
                batched, covers = len(values) == texts, windows.get(steps)
                found.append(AttentionTensor(tensor, keys[-1], queries, batched, covers))
                break
    # Weights that are masked or normalised again count only as they are finally used.
    names = {each.tensor.name for each in found}

    def used(each: AttentionTensor) -> bool:
        others = names - {each.tensor.name}
        back = reached([logits], lambda tensor: [] if tensor.name in others else sources(tensor))
        return each.tensor.name in back

    if not (found := list(filter(used, found))):
        raise InputError(
            "The model has no attention that can be shown: shares that are computed from the text, "
            "add up to 1 and multiply its tokens. A softmax over hidden units is not that, nor are "
            "weights that are the same for every text. Attention inside a recurrent cell is out of "
            "reach, and that after a pool or a convolution needs texts of one length (maxlen)."
        )
    return found


def are_shares(values: FloatArray, axis: int) -> bool:
    """A query that sees nothing may have none."""
    sums = values.sum(axis, dtype=float)
    whole = abs(sums - 1) < max(1e-3, 4 * float(tf.experimental.numpy.finfo(values.dtype).eps))
    return bool(whole.any() and (whole | (sums == 0)).all() and values.min() >= 0)
