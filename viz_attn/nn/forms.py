"""What a custom layer may compute, and whether a layer's tensors and inputs fit that."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import tensorflow as tf
from tensorflow import Tensor

from viz_attn.graph import Node, Weight
from viz_attn.nn.built_in import Context, Value

MOST_TENSORS = 20
Sizes = dict[str, int | None]
Slots = dict[str, tuple[int, tuple[int, ...]]]  # name → which tensor, and in what shape


@dataclass(frozen=True)
class Form:
    """`tensors` reads "W=d,k b?=k|1 u=k,1": names and shapes, with ? for optional and | for or.

    T and d are the length and width of the sequence, and q the width of a query. A name that
    begins with b is a bias, and one with g a norm's gain.
    """

    title: str
    tensors: str
    compute: Callable[["Call"], Any]  # the result, or that and the attention
    called: str = ""  # matches the names that such a layer often has
    takes: str = "h"  # its inputs: "ids", "h", "h query", or any one or two tensors: "x", "x y"
    uses: str = ""  # matches a function that a Lambda of this form would name


@dataclass(frozen=True, eq=False)
class Call:
    """What a form computes with."""

    node: Node
    context: Context
    inputs: Sequence[Value]
    w: dict[str, Tensor]

    @property
    def x(self) -> Tensor:
        return self.inputs[0].tensor

    @property
    def y(self) -> Tensor:
        return self.inputs[1].tensor

    def dense(self, x: Tensor, name: str) -> Tensor:
        """With the kernel W<name> and the bias b<name>."""
        W, b = self.w[f"W{name}"], self.w.get(f"b{name}")
        y = tf.matmul(x, W) if W.shape.rank == 2 else tf.einsum("btd,dhk->bthk", x, W)
        return y if b is None else y + b

    def option(self, pattern: str, kind: type, setting: str = "") -> Any:
        """An argument that the layer recorded. Failing that, a setting or None."""
        given = self.node.config | self.node.kwargs
        found = [v for k, v in given.items() if re.fullmatch(pattern, k) and type(v) is kind]
        return found[0] if found else self.context.ask(setting) if setting else None

    @property
    def visible(self) -> Tensor | None:
        """(B, T), if its attention skips padding."""
        ids, given = self.context.ids, self.inputs[0].mask
        if given is None and ids.shape[1] != self.x.shape[1]:
            return None
        seen = ids != 0 if given is None else given
        return seen if self.context.ask("attention_skips_padding") else None


def arranged(form: Form, inputs: Sequence[Value]) -> list[Value] | None:
    """The inputs in the order that the form takes them, if they are of its kinds."""
    if form.takes == "h query":  # a query may come first, and as a sequence of one step
        single = [Value(v.tensor[:, 0]) if v.tensor.shape[1:-1] == [1] else v for v in inputs]
        inputs = sorted(single, key=lambda value: -value.tensor.shape.rank)
    found = [(value.tensor.shape.rank, value.tensor.dtype.is_floating) for value in inputs]
    kinds = {"ids": (2, False), "h": (3, True), "query": (2, True)}
    names = form.takes.split()
    fits = len(names) == len(found) and all(
        kinds.get(name, kind) == kind for name, kind in zip(names, found, strict=True)
    )
    return list(inputs) if fits else None


def slots(form: Form, weights: Sequence[Weight], sizes: Sizes) -> Slots | None:
    """Gives each of the form's names a tensor, the earliest that fits, and leaves none over."""
    wanted = [each.split("=") for each in form.tensors.split()]
    if len(weights) > min(len(wanted), MOST_TENSORS):
        return None

    def fill(n: int, left: list[int], sizes: Sizes, owner: str) -> Iterator[Slots]:
        if n == len(wanted) or len(left) > len(wanted) - n:
            yield from [] if left else [{}]
            return
        name, patterns = wanted[n]
        role = {"b": "bias", "g": "gain"}.get(name[0], "kernel")
        tried = set()
        for exactly in (True, False):
            for i in left:
                weight, shape = weights[i], weights[i].array.shape
                foreign = role == "bias" and weight.owner and weight.owner != owner
                if weight.role not in (role, "") or foreign or (shape, exactly) in tried:
                    continue
                tried.add((shape, exactly))
                for bound, laid_out in layouts(patterns, shape, sizes, exactly):
                    for rest in fill(n + 1, [j for j in left if j != i], bound, weight.owner):
                        yield {name.rstrip("?"): (i, laid_out)} | rest
        if name.endswith("?"):
            yield from fill(n + 1, left, sizes, owner)

    return next(fill(0, list(range(len(weights))), sizes, ""), None)


def layouts(
    patterns: str, shape: tuple[int, ...], sizes: Sizes, exactly: bool
) -> Iterator[tuple[Sizes, tuple[int, ...]]]:
    """Unless `exactly`, it is a shape that differs from a pattern in its axes of size 1."""
    for pattern in patterns.split("|"):
        axes, found = pattern.split(","), list(shape)
        if not exactly:
            if len(shape) == len(axes):
                continue
            long = iter(size for size in shape if size != 1)
            found = [1 if axis == "1" else next(long, 0) for axis in axes] + list(long)
        bound = dict(sizes)
        if len(found) == len(axes) and all(
            size and size == (int(axis) if axis.isdigit() else bound.setdefault(axis, size))
            for axis, size in zip(axes, found, strict=True)
        ):
            yield bound, tuple(found)
