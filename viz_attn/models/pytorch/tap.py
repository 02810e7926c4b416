"""A tap on one run of a PyTorch model. It sees each attention's softmax, and may change it.

Whatever its family, attention is a softmax over scores, between two products. A function mode
meets those calls in its own thread only, and needs no hook on the model.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional
from torch.overrides import TorchFunctionMode

SOFTMAXES = {functional.softmax, torch.softmax, Tensor.softmax}
PRODUCTS = {torch.matmul, Tensor.matmul, Tensor.__matmul__, torch.bmm, Tensor.bmm}
DENSE: dict[Any, int] = {functional.linear: 0, torch.addmm: 1}  # which argument is the input
WATCHED = {*SOFTMAXES, *PRODUCTS, *DENSE, functional.embedding, torch.tanh}
OLD_MASK = -10_000  # what a few families add in place of the lowest number


class Place(NamedTuple):
    part: str  # "self" or "cross"; or "encoder", if that runs too
    layer: int


class Enough(Exception):
    """All that was wanted has been seen."""


@dataclass
class Seen:
    """One attention. With `closely`, also what went in and came out."""

    weights: Tensor  # (B, heads, queries, keys)
    visible: Tensor  # (B, queries, keys)
    scores: Tensor | None = None
    factors: tuple[Tensor, Tensor] | None = None  # the queries, and the keys transposed
    values: Tensor | None = None
    mixed: Tensor | None = None  # (B × queries, heads × head_size)
    output: Tensor | None = None  # (B × queries, width), if one dense layer takes just that


@dataclass(eq=False)
class Tap(TorchFunctionMode):
    places: Mapping[int, Place]  # by the number of the softmax, since not each is attention
    texts: int = 1
    keep: Callable[[Tensor], Tensor] = Tensor.detach  # of the weights
    until: Place | None = None  # where the run ends
    closely: bool = False
    allowed: Tensor | None = None  # (layers, T, T); other cells are hidden too
    bias: Tensor | None = None  # (B, 1, T, T), on the scores
    even: bool = False
    on: Tensor | None = None  # (layers, B, heads, 1, 1), a factor on the weights
    flow: Tensor | None = None  # (B, 1, 1, T), another
    speaking: Tensor | None = None  # (T, 1), a factor on attention's output; it needs `closely`
    softmaxes: list[Tensor] | None = None  # gets the result of every other one
    fade: tuple[Tensor, Tensor] | None = None  # a table, and a factor on the rows looked up

    def __post_init__(self) -> None:
        self.seen: dict[Place, Seen] = {}
        self.count = 0
        self.lookups: dict[int, torch.Size] = {}  # the shape of the ids, by the id of their table
        self.factors: tuple[Tensor, Tensor] | None = None  # of the last product
        self.open: Seen | None = None  # whose output is yet to come

    def __torch_function__(
        self, function: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if function not in WATCHED:  # as nearly all are not, and there are thousands
            return function(*args, **kwargs) if kwargs else function(*args)
        if function in SOFTMAXES:
            self.count += 1
            if place := self.places.get(self.count - 1):
                return self.attend(place, args[0], lambda s: function(s, *args[1:], **kwargs or {}))
        result = function(*args, **kwargs or {})
        if self.softmaxes is not None and function in SOFTMAXES:
            self.softmaxes.append(result.clone())
        if function is functional.embedding:
            self.lookups[id(args[1])] = args[0].shape
        if self.fade and function is functional.embedding and args[1] is self.fade[0]:
            table, factor = self.fade
            self.fade = table, factor.roll(1, 1)  # a decoder, if one follows, is a step behind
            return result * factor.to(result)
        return self.follow(function, args, result) if self.closely else result

    def attend(self, place: Place, given: Tensor, softmax: Callable[[Tensor], Tensor]) -> Tensor:
        scores = given.reshape(self.texts, -1, *given.shape[-2:])
        keys = scores.shape[-1 if place.part == "cross" else -2]  # any more are sinks

        behind = place.part == "self" and Place("encoder", 0) in self.seen

        def wide(values: Tensor, sink: float, late: bool = behind) -> Tensor:
            values, extra = values.roll(1, -1) if late else values, scores.shape[-1] - keys
            return functional.pad(values.to(scores.device), (0, extra), value=sink)

        visible = ~hidden(scores[..., :keys])
        if self.allowed is not None:
            visible = visible & self.allowed[place.layer].to(visible.device)
        changed = torch.zeros_like(scores) if self.even else scores
        if self.bias is not None:
            changed = changed + wide(self.bias, 0)
        if masking := self.even or self.allowed is not None:
            seeing = wide(visible[:, None], not self.even, late=False)
            changed = changed.masked_fill(~seeing, torch.finfo(changed.dtype).min)
        weights = softmax(changed.reshape(given.shape)).reshape(scores.shape)
        if self.bias is not None:  # which was added in float32
            weights = weights.to(scores.dtype)
        if masking:  # a row that sees nothing would be spread evenly
            weights = weights * seeing
        seen = self.seen[place] = Seen(self.keep(weights[..., :keys]), visible)
        if self.closely:
            seen.scores, seen.factors, self.open, self.factors = scores, self.factors, seen, None
        elif place == self.until:
            raise Enough
        if self.on is not None:
            weights = weights * self.on[place.layer].to(weights)
        if self.flow is not None:
            weights = weights * wide(self.flow, 1).to(weights.dtype)
        return weights.reshape(given.shape)

    def follow(self, function: Any, args: Any, result: Any) -> Any:
        seen = self.open
        if function in PRODUCTS and seen and seen.values is None:
            seen.values = args[1]
            by_head = result.reshape(*seen.weights.shape[:2], -1, result.shape[-1])
            seen.mixed = by_head.transpose(1, 2).flatten(2).flatten(0, 1)
        elif function in PRODUCTS:
            self.factors = args[0], args[1]
        elif function is torch.tanh:  # a cap on the scores, which small ones wouldn't betray
            self.factors = None
        elif function in DENSE and seen and seen.mixed is not None:
            self.open = None
            if self.speaking is not None:
                result = result * self.speaking.to(result)
            if torch.equal(args[DENSE[function]].flatten(0, -2), seen.mixed):
                seen.output = result.flatten(0, -2).clone()
            if self.until in self.seen:
                raise Enough
        return result


def hidden(scores: Tensor) -> Tensor:
    """Where a mask was added, in every head. A weight that only rounds to 0 is not hidden."""
    best = scores.detach().amax(1).float()
    masked = best < max(torch.finfo(scores.dtype).min / 2, -1e8)
    return masked | ((best - OLD_MASK).abs() < 100)
