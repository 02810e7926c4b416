"""The heads explorer on a page, with its view in the address bar."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import streamlit as st

from viz_attn.charts.explorer import HTML, SCRIPT, STYLE, Explorer, Gaze, Switches, opening_view
from viz_attn.charts.export.heads import (
    MOST_HEADS,
    head_figure,
    name_of,
    overview_figure,
    parts_figure,
)
from viz_attn.charts.ordering import Effects
from viz_attn.results.maps import AttentionMaps
from viz_attn.ui import export, link, live
from viz_attn.ui.assets import LIVE
from viz_attn.ui.memory import remembered
from viz_attn.ui.text_box import asked_text
from viz_attn.ui.view import View, view_of

HOST = Path(__file__).with_suffix(".js").read_text("utf-8")
CANVAS = st.components.v2.component("explorer", html=HTML, css=STYLE, js=LIVE + SCRIPT + HOST)


@dataclass
class Place(View):
    """Where the visitor is looking in one model, as a `Gaze` that can change."""

    layer: int = 0
    head: int = 0
    style: str = "heatmap"
    pin: tuple[int, ...] = ()
    zoom: tuple[int, ...] = ()
    sort: str | None = None  # the order that they last saw its heads in

    def move(self, gaze: dict[str, Any]) -> None:
        self.update(**{name: link.frozen(value) for name, value in gaze.items()})


def place_in(model: str, part: str = "") -> Place:
    """Each part of an encoder-decoder has its own."""
    return view_of(Place, f"{model} {part}".rstrip())


def explorer_of(
    maps: AttentionMaps,
    name: str,
    options: Switches = Switches(),  # noqa: B008
    notes: Sequence[str] = (),
    off: Collection[tuple[int, int]] = (),
    effects: Effects | None = None,
) -> Explorer:
    """`name` and `notes` go into the caption."""
    made_of = (maps, name, options, notes, off, effects)
    return remembered("explorer", made_of, lambda: Explorer(*made_of))


def show_heads(
    explorer: Explorer, key: str, of_text: Callable[..., Explorer] | None = None
) -> Gaze:
    """Every head as a thumbnail and one enlarged. With `of_text`, they follow the keys.

    It takes a text and an output. Given neither, it makes this explorer again, so that nothing
    need hold the maps after the run.
    """
    make: Callable[..., Explorer] = of_text or (lambda: explorer)
    place = place_in(explorer.name, explorer.maps.part)
    view = settled(place, explorer)

    def again() -> Explorer:
        return make().pinned_at(view.pin)

    def answer(question: dict[str, Any]) -> bytes | None:
        typed = of_text and "text" in question
        asked = make(asked_text(question), question.get("target", "")) if typed else make()
        gaze = Gaze(**question.get("view", {}))
        if gaze.layer not in range(len(asked.maps.weights)):  # of the model before this one
            return None
        return asked.pinned_at(gaze.pin).payload(gaze, question.get("everything", False))

    live.listen(key, answer)
    live.on(key, place.move)
    id = explorer.pinned_at(view.pin).id
    data = {"id": id, "key": key, "view": asdict(view), "follows": bool(of_text)}
    CANVAS(key=key, data=data | live.stamp())
    export.offer("This head", lambda: head_figure(again(), view))
    if len(explorer.header["heads"]) > 1:
        export.offer(
            "Chosen heads, on one scale",
            lambda heads: head_figure(again(), view, heads),
            ask=lambda: choose_heads(again(), view),
        )
        export.offer("All heads", lambda: overview_figure(again(), view))
    if explorer.original.others:
        export.offer("A head of each part", lambda: parts_figure(again(), view))
    export.offer_html("heads", lambda: again().page(view))
    return view


def choose_heads(explorer: Explorer, view: Gaze) -> list[tuple[int, int]]:
    """It opens on the head in view and the one after it, in the order of the screen."""
    shape = explorer.maps.weights.shape
    heads = [divmod(index, shape[1]) for index in explorer.order or range(shape[0] * shape[1])]
    at = heads.index((view.layer, min(view.head, shape[1] - 1)))
    return st.multiselect(
        "Heads",
        heads,
        [heads[at], heads[(at + 1) % len(heads)]],
        format_func={head: name_of(explorer, head) for head in heads}.__getitem__,
        max_selections=MOST_HEADS,
        placeholder="The head in view",
    )


def settled(place: Place, explorer: Explorer) -> Gaze:
    """A new order opens on its best head. A pin and a zoom count either tokens or words."""
    layers, heads = explorer.original.weights.shape[:2]
    *_, across, queries, keys = explorer.maps.weights.shape
    opening, options = opening_view(explorer.original), explorer.options
    place.based_on(options.words, "pin", "zoom")

    def on_the_map(at: tuple[int, ...], length: int) -> bool:
        return not at or (len(at) == length and min(at) >= 0 and at[0] < queries and at[1] < keys)

    pin = link.settle(place, "pin", lambda pin: on_the_map(pin, 2))
    if order := explorer.pinned_at(pin).order:
        opening = Gaze(*divmod(order[0], across))
        if place.sort not in (None, options.sort):
            place.update(layer=opening.layer, head=place.head if options.mean else opening.head)
    place.sort = options.sort
    return Gaze(
        link.settle(place, "layer", range(layers), opening.layer),
        link.settle(place, "head", range(heads), opening.head),
        link.settle(place, "style", ("heatmap", "lines")),
        pin,
        link.settle(place, "zoom", lambda zoom: on_the_map(zoom, 3)),
    )
