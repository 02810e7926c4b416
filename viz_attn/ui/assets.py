"""Components, made from the .js and .css files beside the code that mounts them."""

from pathlib import Path
from typing import Any

import streamlit as st

LIVE = Path(__file__).with_name("live.js").read_text("utf-8")  # every script can use it


def component(path: Path, html: str | None = None, isolate_styles: bool = True) -> Any:
    """Register `path`.js, with `path`.css if there is one. Call it once, on import."""
    js, css = path.with_suffix(".js"), path.with_suffix(".css")
    return st.components.v2.component(
        path.stem,
        html=html,
        js=LIVE + js.read_text("utf-8"),
        css=css.read_text("utf-8") if css.exists() else None,
        isolate_styles=isolate_styles,
    )
