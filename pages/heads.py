"""What does each head look at, and how is that computed?"""

import streamlit as st

from viz_attn.ui import export, widgets
from viz_attn.ui.explorer import explorer_of, show_heads
from viz_attn.ui.heads import controls, switching, upload, walkthrough
from viz_attn.ui.heads.run import show_run
from viz_attn.ui.heads.view import HeadsView
from viz_attn.ui.share import things
from viz_attn.ui.text_box import answered, text_box
from viz_attn.ui.transformers import get_transformer, transformer_picker
from viz_attn.ui.view import view_of

EXAMPLE = "The old man sold his car. Why had the old man sold his"

view = view_of(HeadsView)
file = things.settle(view, "file", "maps")
with st.container(horizontal=True, vertical_alignment="bottom"):
    if file:
        upload.close_button(view, file.title)
    else:
        name = transformer_picker()
    controls.sort_picker(view)
    st.space("stretch")
    upload.uploader(view)
text = "" if file else text_box(EXAMPLE)
with st.container(horizontal=True, vertical_alignment="center"):
    with (switches := st.container(horizontal=True, width="content")):
        options = controls.switches(view)
    st.space("stretch")
    export.place()

if file:
    show_heads(explorer_of(file.value, file.title, options), "upload")
elif model := get_transformer(name):
    with switches:
        run = controls.chosen_run(model, text)
    walkthrough.pin_chosen_cell(view, run)
    gaze = show_run(run, options)
    answered()

    steps = widgets.expander(view, "steps", "Step by step")
    guesses = widgets.expander(view, "guesses", "Switch heads off")
    if steps.open:
        with steps:
            walkthrough.show_steps(view, run, gaze, run.explorer(options).maps)
    if guesses.open:
        with guesses:
            switching.show_switches(run, gaze)
