"""An encoder-decoder's output, in a box where the visitor can change it."""

from contextlib import suppress
from pathlib import Path

import streamlit as st

from viz_attn.errors import InputError
from viz_attn.ui import live, text_box
from viz_attn.ui.assets import LIVE
from viz_attn.ui.heads.run import Run
from viz_attn.ui.heads.view import Changes
from viz_attn.ui.view import view_of

BOX = st.components.v2.component(
    "output_box",
    html='<label for="output">Output</label><button>Use the model’s own</button>'
    '<textarea id="output" rows="1" dir="auto" spellcheck="false"></textarea>',
    css=Path(text_box.__file__).with_suffix(".css").read_text("utf-8")
    + Path(__file__).with_suffix(".css").read_text("utf-8"),
    js=LIVE + Path(__file__).with_suffix(".js").read_text("utf-8"),
)


def output_box(run: Run) -> None:
    changes, output = view_of(Changes, run.model.name), ""
    with suppress(InputError):  # which is the page's to report
        output = run.maps.text
    live.on("target", lambda target: changes.update(target=target))
    BOX(key="output_box", data={"target": run.target, "output": output} | live.stamp())
