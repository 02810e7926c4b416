"""Pictures with parts to click."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from viz_attn import charts
from viz_attn.ui import link, live
from viz_attn.ui.assets import component
from viz_attn.ui.view import View

STYLES = [Path(charts.__file__).with_name(name) for name in ("text.css", "dataset.css")]
PICKS = component(Path(__file__), '<div class="va-picks"></div>', isolate_styles=False)


def show_picks(key: str, html: str, pick: Callable[[Any], object], event: str = "") -> None:
    live.on(event := event or f"pick {key}", pick)
    PICKS(key=key, data={"html": html, "event": event})


def into(view: View, name: str) -> Callable[[Any], None]:
    return lambda value: setattr(view, name, link.frozen(value))
