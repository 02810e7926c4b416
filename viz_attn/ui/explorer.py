"""The heads explorer on a page, with its view in the address bar."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import streamlit as st

from viz_attn.charts.explorer import HTML, SCRIPT, STYLE, Explorer, Gaze, Switches, opening_view
from viz_attn.charts.export.heads import MOST_HEADS, head_figure, name_of, overview_figure
from viz_attn.results.maps import AttentionMaps
from viz_attn.ui import export, link, live
from viz_attn.ui.assets import LIVE
from viz_attn.ui.memory import remembered

HOST = Path(__file__).with_suffix(".js").read_text("utf-8")
CANVAS = st.components.v2.component("explorer", html=HTML, css=STYLE, js=LIVE + SCRIPT + HOST)


def explorer_of(
    maps: AttentionMaps,
    name: str,
    options: Switches = Switches(),  # noqa: B008
    notes: Sequence[str] = (),
    off: Collection[tuple[int, int]] = (),
) -> Explorer:
    """`name` and `notes` go into the caption."""
    made_of = (maps, name, options, notes, off)
    return remembered("explorer", made_of, lambda: Explorer(*made_of))


def show_heads(
    explorer: Explorer, key: str, of_text: Callable[..., Explorer] | None = None
) -> Gaze:
    """Every head as a thumbnail and one enlarged. With `of_text`, they follow the keys.

    Given no text, it makes this explorer again, so that nothing need hold the maps after the run.
    """
    again = of_text or (lambda: explorer)
    state, options = st.session_state, explorer.options
    report = (state.get(key) or {}).get("report") or {}
    if report.get("id") == state.get(f"{key}/heard"):
        report = {}
    moved = report.get("view") or {}
    if options.sort != state.get(f"{key}/sort", options.sort) and explorer.order:
        layer, head = divmod(explorer.order[0], explorer.maps.weights.shape[1])
        moved = {"layer": layer} if options.mean else {"layer": layer, "head": head}
    view = bound_view(explorer.original, explorer.maps, f"{key}/{explorer.name}", moved)
    state[f"{key}/sort"] = options.sort
    heard = state[f"{key}/heard"] = report.get("id", state.get(f"{key}/heard"))

    def answer(question: dict[str, Any]) -> bytes:
        asked = of_text(question["text"]) if of_text and "text" in question else again()
        view, everything = Gaze(**question["view"]), question.get("everything", False)
        return asked.payload(view, everything)

    live.listen(key, answer)
    data = {"id": explorer.id, "key": key, "view": asdict(view), "heard": heard}
    data |= {"follows": bool(of_text)} | live.stamp()
    CANVAS(key=key, data=data, on_report_change=lambda: None)
    export.offer("This head", lambda: head_figure(again(), view))
    if len(explorer.header["heads"]) > 1:
        export.offer(
            "Chosen heads, on one scale",
            lambda heads: head_figure(again(), view, heads),
            ask=lambda: choose_heads(again(), view),
        )
        export.offer("All heads", lambda: overview_figure(again(), view))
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


def bound_view(maps: AttentionMaps, shown: AttentionMaps, key: str, moved: dict[str, Any]) -> Gaze:
    """The view of one model, after any move. Its pin and zoom are places in the `shown` maps."""
    layers, heads = maps.weights.shape[:2]
    sides = shown.weights.shape[2:]
    opening = opening_view(maps)

    def on_the_map(place: list[int], length: int) -> bool:
        whole = len(place) in (0, length) and all(type(i) is int and i >= 0 for i in place)
        return whole and all(i < side for i, side in zip(place, sides, strict=False))

    fields: dict[str, tuple[Any, Any]] = {
        "layer": (opening.layer, range(layers)),
        "head": (opening.head, range(heads)),
        "style": ("heatmap", ("heatmap", "lines")),
        "pin": ([], lambda pin: on_the_map(pin, 2)),
        "zoom": ([], lambda zoom: on_the_map(zoom, 3)),
    }
    st.session_state.update({f"{key}/{name}": moved[name] for name in fields if name in moved})
    keys = {name: link.bind(name, *rule, key=f"{key}/{name}") for name, rule in fields.items()}
    return Gaze(**{name: st.session_state[bound] for name, bound in keys.items()})
