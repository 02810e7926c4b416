"""Which axes of a traced model run along the text. A size can't say: a layer may be as wide."""

import math
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import tensorflow as tf
from tensorflow import Tensor

MATMULS = {"MatMul", "BatchMatMul", "BatchMatMulV2", "BatchMatMulV3"}
PRODUCTS = {"Mul", "MulNoNan", "Einsum", *MATMULS}
Shape = tuple[int, ...]
Axis = tuple[str, int]  # a tensor's name, and one of its axes


class Axes:
    """Of the tensors from the embeddings on, in the order of their making. `run` gives values."""

    def __init__(self, tensors: list[Tensor], run: Callable[[list[Tensor]], list[Any]]) -> None:
        turned = [tensor.op for tensor in tensors if tensor.op.type == "Transpose"]
        found = run([*tensors, *(op.inputs[1] for op in turned)])
        self.seen = list(zip(tensors, found, strict=False))  # each with its values
        self.orders = dict(zip(turned, found[len(tensors) :], strict=True))
        shapes = {tensor.name: values.shape for tensor, values in self.seen}
        self.origins: dict[Axis, set[Axis]] = {}  # the inputs' axes that an axis carries on
        self.multiplied: list[set[Axis]] = []  # axes that a product lays side by side
        self.along_text = set[Axis]()
        for tensor in tensors:
            op, shape, alike = tensor.op, shapes[tensor.name], dict[Hashable, set[Axis]]()
            given = {i: shapes[x.name] for i, x in enumerate(op.inputs) if x.name in shapes}
            level = all(len(each) == len(shape) for each in given.values())
            for i, each in given.items():
                for axis, name in enumerate(self.names(op, i, each, level)):
                    alike.setdefault(name, set()).add((op.inputs[i].name, axis))
            self.multiplied += alike.values() if op.type in PRODUCTS else []
            for axis, name in enumerate(self.names(op, -1, shape, level)):
                origins = self.origins[tensor.name, axis] = alike.get(name, set())
                # A new last axis holds a layer's units. Steps come before those.
                if origins & self.along_text if origins else axis < len(shape) - 1:
                    self.along_text.add((tensor.name, axis))

    def weighs_steps(self, start: Axis) -> bool:
        """Whether it, or what becomes of it, is multiplied along the text with something else."""
        carried = {start}
        for axis, origins in self.origins.items():
            if origins & carried:
                carried.add(axis)
        return any(met & carried and (met - carried) & self.along_text for met in self.multiplied)

    def names(self, op: tf.Operation, place: int, shape: Shape, level: bool) -> list[Hashable]:
        """As in an einsum, of one input's axes, or at -1 the result's. `level`: all of one rank."""
        names: Sequence[Hashable] = range(len(shape))
        if term := terms(op):
            first, _, last = term[place].partition("...")
            names = [*first, *range(len(first) + len(last) - len(shape), 0), *last]
        elif op in self.orders and place == -1:
            names = (self.orders[op] % len(shape)).tolist()
        elif op.type == "Reshape":
            names = [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
        elif not level:  # axes come or go, and those of one size are counted from the last
            names = [shape[axis + 1 :].count(size) for axis, size in enumerate(shape)]
        return list(zip(names, shape, strict=True))


def terms(op: tf.Operation) -> list[str]:
    if op.type == "Einsum":
        return list(op.get_attr("equation").decode().replace("->", ",").split(","))
    if op.type not in MATMULS:
        return []
    flags = ("transpose_a", "transpose_b") if op.type == "MatMul" else ("adj_x", "adj_y")
    left, right = map(op.get_attr, flags)
    return ["...ki" if left else "...ik", "...jk" if right else "...kj", "...ij"]
