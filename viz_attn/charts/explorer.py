"""The heads explorer: maps → the bytes that the scripts in canvas/ draw.

Nothing here or there knows of Streamlit. A host makes `new Explorer(element, report)` and calls
`show(payload)`; `report` hears of every change of view.
"""

import base64
import json
import math
import secrets
from collections.abc import Collection, Sequence
from copy import copy
from dataclasses import asdict, dataclass, replace
from html import escape
from itertools import repeat
from string import Template
from typing import Any

import numpy as np
from numpy.typing import NDArray

from viz_attn.arrays import BoolArray, FloatArray
from viz_attn.charts.canvas import source
from viz_attn.charts.heatmap import MASKED
from viz_attn.charts.labels import shortened, token_labels
from viz_attn.charts.ordering import Effects, order_of
from viz_attn.results.head_scores import first_share, habits, head_scores, ranking
from viz_attn.results.maps import PARTS, AttentionMaps
from viz_attn.text.passages import Passage

FILES = ("paint", "legend", "grid", "heatmap", "lines", "stage", "strips", "explorer")
SCRIPT, STYLE = source(FILES, "js"), source(["heatmap", "explorer"], "css")
HTML = source(["explorer"], "html")

THUMBNAIL_CELLS = 160_000  # for all heads together
# Switching is instant once the browser has every head. It gets this many weights:
AT_ONCE = 100_000  # with the first picture
ON_REQUEST = 2_000_000  # when it is idle; past that, one head at a time
IN_A_FILE, IN_A_NOTEBOOK = 40_000_000, 4_000_000  # weights, of 2.7 bytes each


@dataclass(frozen=True)
class Switches:
    """What is done to the maps before they are drawn. The caption names each."""

    aside: bool = False  # the first token is left off the colour scale
    words: bool = False
    mean: bool = False
    sort: str = "layer"  # or one of SCORES or BY_EFFECT, or "pin"
    effect: bool = False  # the thumbnails are coloured by it
    part: str = ""  # of an encoder-decoder, if not the one that the maps are


@dataclass(frozen=True)
class Gaze:
    """Where the reader is looking."""

    layer: int = 0
    head: int = 0
    style: str = "heatmap"  # or "lines"
    pin: Sequence[int] = ()  # (query, key)
    zoom: Sequence[int] = ()  # (first query, first key, tokens across)


class Explorer:
    """All that stays the same while the reader moves from head to head."""

    def __init__(
        self,
        maps: AttentionMaps,
        name: str,
        options: Switches = Switches(),
        notes: Sequence[str] = (),
        off: Collection[tuple[int, int]] = (),
        effects: Effects | None = None,
    ) -> None:
        maps = maps.as_part(options.part) if options.part else maps
        self.id, self.original, self.name, self.options = secrets.token_hex(4), maps, name, options
        self.notes, maps = notes, replace(maps, others=())
        maps = maps.by_word() if options.words else maps
        self.maps = maps = maps.mean_of_heads() if options.mean else maps
        layers, heads = maps.weights.shape[:2]
        thumbnails, tops, block = _thumbnails(maps, options.aside)
        self.thumbnails = thumbnails.tobytes()
        self.effects = effects
        shares = first_share(maps)
        self.header: dict[str, Any] = {
            "id": self.id,
            "shape": maps.weights.shape,
            "thumbnail": thumbnails.shape[2:],
            "block": block,
            "more": maps.weights.size <= ON_REQUEST,
            "queries": _side(maps.queries),
            "keys": maps.source and _side(maps.source),
            "axes": ("output", "source") if maps.part == "cross" else ("query", "key"),
            "output": output_of(self.original),
            "aside": options.aside,
            "mean": options.mean,
            "masked": not maps.visible.all(),
            "tints": _tints(effects) if effects and options.effect else None,
            "model": name,
            "notes": [
                *([PARTS[maps.part]] if maps.part else []),
                *notes,
                *maps.notes,
                *_notes(options, off),
                *([effects.said] if effects else []),
            ],
            "keyed": [MASKED._asdict()],
            "heads": [
                {
                    "top": float(tops[at]),
                    "habit": habit,
                    "note": _set_aside(shares.item(at)) if options.aside else "",
                    "off": not options.mean and at in off,
                }
                | (effects.of_head(at, habit) if effects else {})
                for at, habit in zip(np.ndindex(layers, heads), habits(maps), strict=True)
            ],
        }
        self._sort(())

    def _sort(self, pin: Sequence[int]) -> None:
        self.order, scores, sentence = order_of(self.maps, self.options.sort, self.effects, pin)
        pairs = zip(self.header["heads"], scores or repeat(""), strict=False)
        heads = [head | {"score": score} for head, score in pairs]
        sorting = {"id": self.id, "order": self.order, "sorted": sentence, "heads": heads}
        self.header = self.header | sorting

    def pinned_at(self, pin: Sequence[int]) -> "Explorer":
        """Itself, unless the order of its heads follows the pin."""
        if self.options.sort != "pin":
            return self
        other = copy(self)
        other.id = f"{self.id} {list(pin)}"
        other._sort(pin)
        return other

    def payload(self, view: Gaze, everything: bool = False, **extra: Any) -> bytes:
        """The header's length, the header, weights in 16 bits, and thumbnails in 8."""
        weights, visible = self.maps.weights, self.maps.visibles[:, None]
        chosen = view.layer * weights.shape[1] + min(view.head, weights.shape[1] - 1)
        if not (everything := everything or weights.size <= AT_ONCE):
            weights, visible = weights[divmod(chosen, weights.shape[1])], visible[view.layer, 0]
        header = self.header | extra | {"view": asdict(view)}
        header["only"] = None if everything else chosen
        text = json.dumps(header, separators=(",", ":")).encode()
        text += b" " * (len(text) % 2)
        levels = _levels(weights, visible, "<u2").tobytes()
        return b"".join([len(text).to_bytes(4, "little"), text, levels, self.thumbnails])

    def parts(self, view: Gaze) -> list[tuple["Explorer", Gaze]]:
        """Itself in this view, and any other parts of its model on the heads that they open on."""
        return [
            (self, view)
            if maps.part == self.maps.part
            else (
                Explorer(maps, self.name, replace(self.options, sort="layer", part=""), self.notes),
                replace(opening_view(maps), style=view.style),
            )
            for maps in self.original.parts.values() or [self.original]
        ]

    def page(self, view: Gaze, most: int = IN_A_FILE) -> str:
        """A web page that needs no server or network. It holds every head, up to `most` weights."""
        parts, buttons, payloads = self.parts(view), "", ""
        everything = sum(each.maps.weights.size for each, _ in parts) <= most
        for each, at in parts:
            held = f"layer {at.layer}" + ("" if self.options.mean else f", head {at.head}")
            small = f"to stay small, this holds {held} in full and the rest as thumbnails"
            notes = each.header["notes"] + [small] * (not everything)
            payload = base64.b64encode(each.payload(at, everything, notes=notes)).decode()
            payloads += f'fromBase64("{payload}"),'
            title, pressed = PARTS.get(each.maps.part, "").capitalize(), json.dumps(each is self)
            buttons += f'<button aria-pressed="{pressed}">{title}</button>'
        template = Template(source(["page"], "html"))
        return template.substitute(
            style=STYLE, figure=HTML, script=SCRIPT, parts=buttons, payloads=payloads
        )

    def frame(self, view: Gaze) -> str:
        """The page in a frame, which keeps a notebook's outputs and styles apart."""
        page = escape(self.page(view, IN_A_NOTEBOOK))
        look = "width:100%;height:620px;border:0"
        return f'<iframe title="Attention heads" style="{look}" srcdoc="{page}"></iframe>'


def opening_view(maps: AttentionMaps) -> Gaze:
    """The easiest head to read: the best at aligning two texts, or else at the previous token."""
    score = "alignment" if maps.source else "previous"
    best = int(ranking(head_scores(maps, score), score)[0])
    return Gaze(*divmod(best, maps.weights.shape[1]))


def output_of(maps: AttentionMaps) -> str | None:
    """An encoder-decoder's, whichever part this is."""
    return maps.as_part("cross").text if maps.others else None


def _levels(weights: FloatArray, visible: BoolArray, dtype: str) -> NDArray[Any]:
    """Square roots as whole numbers, which keeps small weights. The last level means masked."""
    masked = np.iinfo(dtype).max
    levels = np.rint(np.sqrt(np.minimum(weights, 1, dtype=np.float32)) * (masked - 1)).astype(dtype)
    np.copyto(levels, masked, where=~visible)
    return levels


def _thumbnails(maps: AttentionMaps, aside: bool) -> tuple[NDArray[Any], FloatArray, list[int]]:
    """Each head shrunk and put on its own scale; the scales' tops; the tokens in a pixel."""
    layers, heads, *sides = maps.weights.shape
    most = min(math.isqrt(THUMBNAIL_CELLS // (layers * heads)), 128)
    down, across = (math.ceil(side / most) for side in sides)
    rows = largest(maps.weights.swapaxes(2, 3), down).swapaxes(2, 3)
    if aside:
        rows[..., 0] = 0
    small = largest(rows, across)
    tops = small.max(axis=(2, 3))
    tops[tops < 1e-6] = 1
    visible = largest(largest(maps.visible.mT, down).mT, across)[..., None, :, :]
    return _levels(small / tops[..., None, None], visible, "u1"), tops, [down, across]


def largest(array: NDArray[Any], block: int) -> NDArray[Any]:
    """The maximum of each block along the last axis, so that one strong cell never vanishes."""
    tops = array[..., ::block].copy(order="K")
    for start in range(1, block):  # several times faster than np.maximum.reduceat
        part = array[..., start::block]
        reached = tops[..., : part.shape[-1]]
        np.maximum(reached, part, out=reached)
    return tops


def _side(passage: Passage) -> dict[str, Any]:
    ends = [0, *(end for _, end in passage.spans)]
    gaps = [passage.text[end:start] for end, (start, _) in zip(ends, passage.spans, strict=False)]
    return {
        "labels": token_labels(passage),
        "gaps": [shortened(gap) for gap in gaps],
        "added": [i for i, (start, end) in enumerate(passage.spans) if start == end],
        "unknown": [] if passage.unknown is None else np.flatnonzero(passage.unknown).tolist(),
        "unread": shortened(passage.text[max(ends) :].rstrip()),
    }


def _tints(effects: Effects) -> dict[str, Any]:
    ticks = [-effects.top, 0, effects.top]
    return {"scale": {"name": effects.name, "ticks": ticks}, "leaders": effects.leaders()}


def _set_aside(share: float) -> str:
    taken = "" if np.isnan(share) else f"it takes {share:.0%} of the weight; "
    return f"first token set aside ({taken}the rest is not renormalised)"


def _notes(options: Switches, off: Collection[tuple[int, int]]) -> list[str]:
    notes = {
        "word pieces merged (sum over keys, mean over queries)": options.words,
        "switched off: " + ", ".join(f"layer {a} head {b}" for a, b in sorted(off)): off,
    }
    return [note for note, applies in notes.items() if applies]
