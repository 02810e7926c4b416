"""A picture, its numbers, and the files that they can become."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any

from viz_attn.charts.export import fonts
from viz_attn.charts.export.render import Spec, apart, render
from viz_attn.charts.labels import printable, shortened
from viz_attn.errors import InputError
from viz_attn.evaluation.predictions import as_csv
from viz_attn.files.writing import write_whole
from viz_attn.settings import limit
from viz_attn.text.wording import joined

Columns = dict[str, list[Any]]

WIDTH = 640  # pixels, of a text or a plain chart
MANY_CELLS = 20_000  # more are written by a child process, so their `numbers` must pickle
PICTURES = {"svg": "image/svg+xml", "pdf": "application/pdf", "png": "image/png"}
NUMBERS = {"csv": "text/csv", "json": "application/json"}


@dataclass(frozen=True, eq=False)
class Figure:
    """Nothing is drawn until a file is asked for."""

    title: str
    caption: str
    chart: Callable[[], Spec] = field(repr=False)  # Vega-Lite, without the title and caption
    numbers: Callable[[], Columns] = field(repr=False)  # columns of one length
    cells: int = field(default=0, repr=False)  # how many rows that makes, if they can be many
    about: dict[str, Any] = field(default_factory=dict, repr=False)  # more facts, for the JSON
    page: Callable[[], str] | None = field(default=None, repr=False)  # an interactive web page
    inline: Callable[[], str] | None = field(default=None, repr=False)  # that, for a notebook
    arrays: Callable[[], bytes] | None = field(default=None, repr=False)  # all it is part of: .npz

    @classmethod
    def of_chart(cls, title: str, caption: str, chart: Any, *columns: str) -> "Figure":
        """An Altair chart or its spec, as the app shows it. `columns` are fields of its data."""

        def spec() -> Spec:
            drawn = chart if isinstance(chart, dict) else chart.to_dict(validate=False)
            return {"width": WIDTH} | drawn

        def numbers() -> Columns:
            rows = max(spec()["datasets"].values(), key=len)
            return {name: [row[name] for row in rows] for name in columns}

        return cls(title, caption, spec, numbers)

    def save(self, path: str | PathLike[str]) -> None:
        """As SVG, PDF, PNG, CSV, JSON, HTML or NPZ, by the end of its name."""
        write_whole(path, self.to_bytes(Path(path).suffix.removeprefix(".").lower()))

    def to_bytes(self, kind: str) -> bytes:
        if kind in PICTURES:
            return render(self.chart() | {"title": self._heading()}, kind)
        if kind == "html" and self.page:
            return self.page().encode()
        if kind == "npz" and self.arrays:
            return self.arrays()
        if kind not in NUMBERS:
            more = ["html"] * bool(self.page) + ["npz"] * bool(self.arrays)
            kinds = [f".{name}" for name in [*PICTURES, *NUMBERS, *more]]
            raise InputError(f"This figure can't be saved as “.{kind}”. Use {joined(kinds, 'or')}.")
        if self.refusal:
            raise InputError(self.refusal)
        facts = {"title": self.title, "caption": self.caption, **self.about}
        if self.cells > MANY_CELLS:
            return apart(f"{__name__}:written", self.numbers, kind, facts)
        return written(self.numbers, kind, facts)

    @property
    def refusal(self) -> str | None:
        """Why the numbers can't be saved, if they can't."""
        if self.cells <= (most := limit("export_cells")):
            return None
        return f"These are {self.cells:,} numbers. Zoom in or choose fewer heads: {most:,} at most."

    @property
    def stem(self) -> str:
        """For a file's name."""
        return re.sub(r"[^a-z0-9]+", "-", self.title.lower()).strip("-")[:60] or "figure"

    def _heading(self) -> Spec:
        caption = fonts.wrapped(printable(shortened(self.caption, 1000)), 12, WIDTH)
        title = {"text": shortened(self.title, 70), "fontSize": 17, "offset": 16}
        return title | ({"subtitle": caption, "subtitlePadding": 6} if self.caption else {})

    def _repr_html_(self) -> str | None:
        return self.inline() if self.inline else None

    def _repr_svg_(self) -> str | None:
        return None if self.inline else self.to_bytes("svg").decode()


def written(numbers: Callable[[], Columns], kind: str, facts: dict[str, Any]) -> bytes:
    columns = numbers()
    if kind == "csv":
        return as_csv(chain([list(columns)], zip(*columns.values(), strict=True)))
    return json.dumps(facts | {"data": columns}, ensure_ascii=False, separators=(",", ":")).encode()


def caption_of(*notes: str | None) -> str:
    return " · ".join(filter(None, notes))


def stacked(tables: Sequence[Columns]) -> Columns:
    """One below another. A column that one lacks is empty there."""
    whole: Columns = {name: [] for table in tables for name in table}
    for table in tables:
        for name, column in whole.items():
            column += table.get(name) or [None] * len(next(iter(table.values())))
    return whole
