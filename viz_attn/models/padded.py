"""What the Keras kinds share: rows are cut, and padded with id 0, as `pad_sequences` does."""

import math
from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np

from viz_attn.arrays import IntArray
from viz_attn.models.protocol import PADDING, Model
from viz_attn.settings import limit

Side = Literal["pre", "post"]
EVEN = "Attention is spread evenly: every token has the same weight."


class PaddedModel(Model):
    maxlen: int | None
    sees_padding: bool  # whether a text must be padded to exactly `maxlen`
    padding: Side
    truncating: Side

    @property
    def most_tokens(self) -> int:
        most = limit("classifier_tokens")
        return min(most, self.maxlen or most)

    def kept(self, row: IntArray) -> IntArray:
        return self.cut(np.arange(len(row)))

    def width(self, length: int) -> int:
        if self.maxlen and self.sees_padding:
            return self.maxlen
        return max(1, min(length, self.most_tokens))

    def cut(self, row: IntArray) -> IntArray:
        return row[: self.most_tokens] if self.truncating == "post" else row[-self.most_tokens :]

    def pad(self, rows: Sequence[IntArray]) -> IntArray:
        """Cut and pad rows of ids to one width: (rows, T)."""
        batch = np.zeros((len(rows), self.width(max(map(len, rows)))), np.int32)
        for padded, row in zip(batch, map(self.cut, rows), strict=True):
            start = 0 if self.padding == "post" else len(padded) - len(row)
            padded[start : start + len(row)] = row
        return batch

    def places(self, row: IntArray, padded: IntArray) -> IntArray:
        kept, places = self.kept(row), np.full(len(padded), PADDING)
        places[padded != 0] = kept[row[kept] != 0]
        return places


def tanh_limit(competing: int) -> Iterator[str]:
    """Scores between −1 and 1 keep any two weights within a factor of e²."""
    if (most := math.e**2 / (math.e**2 + competing - 1)) < 0.5:
        yield f"Its tanh scores can give no token more than {most:.2%} of the weight."
