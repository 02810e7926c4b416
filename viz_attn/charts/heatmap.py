"""What a heatmap is. canvas/heatmap.js draws it on the screen, and export/heatmap.py on paper."""

import base64
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from viz_attn.arrays import BoolArray, FloatArray
from viz_attn.charts.colours import GREY

ZERO, LAST = 32_000, 65_535  # levels: strengths run from 0 to 2 × ZERO, and keys down from LAST
MOST_PRINTED = 32  # columns; no cell of a wider heatmap has room for its number


@dataclass(frozen=True)
class Scale:
    """Signed values, with `low` under 0, have 0 in the middle."""

    name: str
    low: float
    high: float
    root: bool = False

    @classmethod
    def of_weights(cls, top: float = 1) -> "Scale":
        """Colour follows the square root, so that small weights show beside a large one."""
        return cls("weight", 0, top, root=True)

    @classmethod
    def signed(cls, name: str, values: FloatArray) -> "Scale":
        top = float(abs(values).max()) or 1
        return cls(name, -top, top)

    def strength(self, values: ArrayLike) -> FloatArray:
        """From -1 to 1, as `colours` takes it."""
        if self.low < 0:
            return (np.asarray(values) / self.high).clip(-1, 1)
        share = ((np.asarray(values) - self.low) / (self.high - self.low or 1)).clip(0, 1)
        return np.sqrt(share) if self.root else share

    @property
    def ticks(self) -> list[float]:
        return [self.low, self.high / 4 if self.root else (self.low + self.high) / 2, self.high]


class Key(NamedTuple):
    """A look that stands for no value on the scale."""

    name: str
    colour: str = GREY  # as #rrggbb
    pattern: str = "/"  # stripes that lean "/" or "\\", or "" for a flat colour
    opacity: float = 0.65


MASKED = Key("masked")


class Axis(NamedTuple):
    name: str
    labels: Sequence[str] | None = None  # of the cells that are shown; without them, numbers
    positions: Sequence[int] = ()  # of those cells, unless they count from 0
    longest: int = 20  # characters of a label that an export prints


@dataclass(frozen=True, eq=False)
class Heatmap:
    title: str
    values: NDArray[Any]  # (rows, columns)
    scale: Scale | None
    rows: Axis
    columns: Axis
    keyed: Mapping[Key, BoolArray] = field(default_factory=dict)  # cells drawn unlike any value
    pin: Sequence[int] = ()  # (row, column), as positions; one that is not shown has no mark
    aside: bool = False  # the first column is off the scale, in grey
    shades: FloatArray | None = None  # what is coloured, if not the values
    tags: Mapping[str, Any] = field(default_factory=dict)  # tell its numbers from the others'

    @property
    def positions(self) -> list[list[int]]:
        """Of the rows, and of the columns."""
        sides = zip((self.rows, self.columns), self.values.shape, strict=True)
        return [list(axis.positions or range(count)) for axis, count in sides]

    @property
    def strengths(self) -> FloatArray:
        shades = self.values if self.shades is None else self.shades
        return self.scale.strength(shades) if self.scale else np.zeros(shades.shape)

    @property
    def keys(self) -> list[Key]:
        """Those that some cell has."""
        return [key for key, cells in self.keyed.items() if cells.any()]

    @property
    def printed(self) -> list[list[str]]:
        """The number in each cell, if any. Striped cells have none, nor do the smallest weights."""
        labelled = self.rows.labels and self.columns.labels
        if not (self.scale and labelled and self.values.shape[1] <= MOST_PRINTED):
            return []
        top, whole = abs(self.values).max(), self.values.dtype.kind in "iu"
        digits = 0 if whole or top >= 100 else 1 if top >= 10 else 2
        blank = (abs(self.values) < 0.005) & (whole or self.scale.low >= 0)
        for key, cells in self.keyed.items():
            blank |= cells & bool(key.pattern)
        texts = [re.sub(r"\b0\.", ".", f"{value:,.{digits}f}") for value in self.values.flat]
        signed = np.strings.replace(texts, "-", "−").reshape(blank.shape)
        return np.where(blank, "", signed).tolist()

    def for_canvas(self) -> dict[str, Any]:
        """As JSON. Colours are worked out here, so the canvas and the export can't drift apart."""
        levels = np.rint((self.strengths + 1) * ZERO).astype("<u2")
        for i, key in enumerate(self.keys):
            levels[self.keyed[key]] = LAST - i
        rows, columns = (
            {"name": axis.name, "labels": axis.labels, "positions": positions}
            for axis, positions in zip((self.rows, self.columns), self.positions, strict=True)
        )
        return {
            "title": self.title,
            "rows": rows,
            "columns": columns,
            "levels": base64.b64encode(levels.tobytes()).decode(),
            "zero": ZERO,
            "topLevel": 2 * ZERO,
            "values": base64.b64encode(self.values.astype("<f4").tobytes()).decode(),
            "printed": self.printed,
            "scale": self.scale and {"name": self.scale.name, "ticks": self.scale.ticks},
            "keyed": [key._asdict() for key in self.keys],
            "pin": list(self.pin),
        }
