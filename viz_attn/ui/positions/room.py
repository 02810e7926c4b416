"""How wide the visitor's window is."""

from dataclasses import dataclass
from pathlib import Path

from viz_attn.ui import live
from viz_attn.ui.assets import component
from viz_attn.ui.view import View, view_of

ROOM = component(Path(__file__))
WIDEST, STACKED = 1200, 600  # pixels: of the page, and of one whose columns stand one over another


@dataclass
class Window(View):
    width: int = WIDEST  # to the nearest 100, so a wide one needs no second run


def column_width(across: int) -> float:
    """In pixels, of one of so many columns."""
    window = view_of(Window)
    live.on("room", lambda width: window.update(width=width))
    ROOM(key="post-room", data={"room": window.width, "most": WIDEST})
    return 0.92 * window.width / (1 if window.width <= STACKED else max(across, 1))
