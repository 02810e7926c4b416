"""Any Keras classifier with attention, as a kind of model. Its own layers do the arithmetic."""

import math
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from functools import cached_property
from itertools import groupby, islice
from os import PathLike
from typing import Any

import numpy as np

from viz_attn.arrays import BoolArray, FloatArray, IntArray
from viz_attn.errors import InputError
from viz_attn.models.padded import EVEN, PaddedModel, Side, tanh_limit
from viz_attn.models.protocol import PADDING, Aim, Attended
from viz_attn.results.maps import AttentionMaps
from viz_attn.settings import limit
from viz_attn.text.keras_words import KerasWords
from viz_attn.text.passages import Passage
from viz_attn.text.tokens import PAD, Tokens
from viz_attn.text.wording import megabytes

Write = Callable[[str | PathLike[str], dict[str, Any]], None]
Layers = list[FloatArray]  # each (texts, heads, queries, keys)
TRIAL_LENGTH = 37  # for a model of any length: no other axis is likely to have this size
BATCH_TOKENS, BATCH_WEIGHTS = 16_000, 8_000_000
DESCRIPTION = """
This is your own Keras model, run by its own layers. Its attention $a$ is what it multiplies the
tokens by: shares that add up to 1. Where a layer has several heads, or a query for each token, the
text is coloured by their mean, over the queries that the answer is read from.

**Contribution** is weight × ∂margin/∂weight, summed over every layer, head and query that looks at
the token. It doesn't add up to the margin.
"""


class KerasModel(PaddedModel):
    """`network` takes ids (B, T). `activation` is needed only if it gives bare logits."""

    description, sees_padding, even = DESCRIPTION, True, False

    def __init__(
        self,
        network: Callable[[Any], Any],
        tokenizer: KerasWords,
        maxlen: int | None,
        padding: Side = "post",
        truncating: Side = "post",
        activation: str | None = None,
        write: Write | None = None,
    ) -> None:
        from viz_attn.nn.traced import Traced

        self.network, self.tokenizer, self.write = network, tokenizer, write
        self.maxlen, self.padding, self.truncating = maxlen, padding, truncating
        self.traced = Traced(network, maxlen, trial_ids(tokenizer, maxlen or TRIAL_LENGTH))
        if not (found := self.traced.activation or activation):
            raise InputError(
                "The model ends in no softmax or sigmoid. If it gives logits, set "
                "output_activation to the one that its loss applied: 'softmax' or 'sigmoid'."
            )
        self.activation, self.outputs = found, self.traced.outputs
        if (found, self.outputs) == ("softmax", 1):
            raise InputError("The model ends in a softmax over one output, which is always 1.")
        self.layers, self.layer = len(self.traced.attention), len(self.traced.attention) - 1
        self.self_attention = any(each.queries is not None for each in self.traced.attention)

    def logits(self, rows: Sequence[IntArray]) -> FloatArray:
        order = np.argsort([len(row) for row in rows], kind="stable")
        found = [np.empty((0, self.outputs), np.float32)]
        for _, ids in self.batches([rows[i] for i in order]):
            [logits] = self.traced.run([self.traced.logits], ids, *self.given(ids))
            found.append(finite(logits, ids))
        return np.concatenate(found)[np.argsort(order)]

    def attend(self, rows: Sequence[IntArray], aim: Aim) -> Iterator[Attended]:
        for batch, ids in self.batches(rows):
            logits, directions, weights, slopes = self.run(ids, aim)
            for b, row in enumerate(batch):
                places = self.places(row, ids[b])
                layers = [(w[b], by[b]) for w, by in zip(weights, slopes, strict=True)]
                last = read_out(*layers.pop(self.layer), places != PADDING)
                shown, sloped = zip(*layers, last, strict=True)
                yield Attended(places, logits[b], directions[b], shown, sloped)

    def run(self, ids: IntArray, aim: Aim) -> tuple[FloatArray, FloatArray, Layers, Layers]:
        """The margin is known only afterwards. Of two classes, a guess gets all but its sign."""
        guess, given = np.tile(aim(np.zeros(self.outputs)), (len(ids), 1)), self.given(ids)
        logits, weights, slopes = self.traced.attend(ids, guess, given)
        directions = np.array([aim(row) for row in finite(logits, ids)])
        signs = np.sign((directions * guess).sum(1, keepdims=True), dtype=np.float32)
        if np.array_equal(directions, signs * guess):
            slopes = [signs[..., None, None] * layer for layer in slopes]
        else:
            slopes = self.traced.attend(ids, directions, given)[2]
        return finite(logits, ids), directions, weights, slopes

    def path_gradients(
        self, row: IntArray, scales: FloatArray, direction: FloatArray
    ) -> tuple[FloatArray, FloatArray]:
        margins, slopes = [], []
        for _, ids in self.batches([row] * len(scales)):
            some, scales = np.split(scales, [len(ids)])
            directions = np.tile(direction, (len(ids), 1))
            logits, found = self.traced.path_gradients(ids, some, directions, self.given(ids))
            margins.append(logits @ direction)
            slopes.append(found)
        return np.concatenate(margins), np.concatenate(slopes)

    def maps(self, tokens: Tokens) -> AttentionMaps:
        """A pooling has one query, or the same row for each. Heads repeat to fill their layer."""
        ids, traced = self.pad([tokens.ids]), self.traced
        places = self.places(tokens.ids, ids[0])
        _, weights, slopes = traced.attend(ids, np.eye(1, self.outputs), self.given(ids))
        shape = max(layer.shape[2:] for layer in weights)  # (queries, keys)
        heads = math.lcm(*(layer.shape[1] for layer in weights))
        if (mb := 4 * len(weights) * heads * math.prod(shape) / 1e6) > limit("maps_mb"):
            raise InputError(f"This model's maps would take {megabytes(mb)}, which is too much.")
        layers = [np.repeat(layer[0], heads // layer.shape[1], 0) for layer in weights]
        every = np.stack([np.broadcast_to(layer, (heads, *shape)) for layer in layers])
        visible = np.zeros(shape, bool)
        for seen in traced.laid_out(traced.visible(ids)):
            visible |= seen[0].any(0)
        parts = (abs(w * by)[0].sum(0) for w, by in zip(weights, slopes, strict=True))
        matters = sum(parts, np.zeros((1, 1))) != 0
        padding = places == PADDING
        if not (matters[:, padding].any() or (self.self_attention and matters[padding].any())):
            queries = ~padding if self.self_attention else slice(None)
            every, visible = every[:, :, queries][..., ~padding], visible[queries][:, ~padding]
            places = places[~padding]
        keys = with_padding(tokens, places)
        if self.self_attention:
            return AttentionMaps(keys.text, keys.tokens, keys.spans, every, visible, keys.unknown)
        source = Passage(keys.text, keys.tokens, keys.spans)
        return AttentionMaps("query", ("query",), ((0, 5),), every, visible, source=source)

    def faults(self, length: int) -> Iterator[str]:
        if self.layer != self.layers - 1:
            yield f"The attention shown is that of layer {self.layer}, not of the last."
        layer = self.traced.attention[self.layer]
        if layer.covers is not None:
            yield (
                f"It weighs windows of up to {(layer.covers > 0).sum(1).max():,} tokens, not "
                "single ones. Here the tokens of a window share its weight evenly."
            )
        if self.even:
            yield EVEN
        elif layer.bounded and layer.covers is None:
            yield from tanh_limit(self.width(length) if self.attends_to_padding else length)

    @cached_property
    def attends_to_padding(self) -> bool:
        ids = self.pad([trial_ids(self.tokenizer, 1)[0]])
        seen = self.traced.laid_out(self.traced.visible(ids))[self.layer]
        return bool(seen[0][..., ids[0] == 0].any())

    def evenly(self) -> "KerasModel":
        return self.changed(even=True)

    def coloured_by(self, layer: int) -> "KerasModel":
        return self.changed(layer=layer)

    def changed(self, **values: Any) -> "KerasModel":
        other = copy(self)
        vars(other).update(values)
        vars(other).pop("attends_to_padding", None)
        return other

    def save(self, path: str | PathLike[str], facts: dict[str, Any]) -> None:
        (self.write or super().save)(path, facts)

    def given(self, ids: IntArray) -> list[Any]:
        return self.traced.evenly(ids) if self.even else []

    def batches(self, rows: Sequence[IntArray]) -> Iterator[tuple[list[IntArray], IntArray]]:
        """Neighbours of one width, with their ids: more padding might change a result."""
        for width, alike in groupby(rows, lambda row: self.width(len(row))):
            size = min(BATCH_TOKENS // width, BATCH_WEIGHTS // self.traced.largest(width))
            size = max(1, size) if all(each.batched for each in self.traced.attention) else 1
            while batch := list(islice(alike, size)):
                yield batch, self.pad(batch)


def trial_ids(tokenizer: KerasWords, length: int) -> IntArray:
    """Random rows that begin with the last word, so that a table too small for it fails now."""
    known = np.fromiter(tokenizer.vocabulary.values(), np.int32)
    ids = np.random.default_rng(0).choice(known[known > 0], (2 + (length == 2), length))
    ids[:, 0] = known.max()
    return ids


def finite(logits: FloatArray, ids: IntArray) -> FloatArray:
    """Many models divide 0 by 0 on a text with no tokens, which is then a toss-up."""
    logits = np.where(ids.any(1, keepdims=True) | np.isfinite(logits), logits, 0)
    if not np.isfinite(logits).all():
        raise InputError(
            "The model gives NaN or infinity on this text. Its weights may be damaged."
        )
    return logits


def read_out(weights: FloatArray, slopes: FloatArray, real: BoolArray) -> tuple[FloatArray, ...]:
    """Of (heads, queries, keys), the queries that the answer is read from: one, or all.

    Under a max pool not every query wins, but each could. Padded ones count unless masked.
    """
    read = np.asarray(slopes.any((0, 2)))
    if weights.shape[1] > 1 and read.sum() != 1:
        read = (real | read[~real].any()) & weights.any((0, 2))
    return (weights[:, read], slopes[:, read]) if read.any() else (weights, slopes)


def with_padding(tokens: Tokens, places: IntArray) -> Passage:
    """The token at each position."""
    spans, end = [], 0
    for place in places.tolist():
        spans.append((end, end) if place == PADDING else tokens.spans[place])
        end = spans[-1][1]
    labels = tuple(PAD if place == PADDING else tokens.labels[place] for place in places)
    return Passage(tokens.text, labels, tuple(spans), np.pad(tokens.unknown, (0, 1))[places])
