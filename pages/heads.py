"""What does each head look at, and how is that computed?"""

import streamlit as st

from viz_attn.ui import export, link
from viz_attn.ui.explorer import explorer_of, show_heads
from viz_attn.ui.heads import controls, switching, upload, walkthrough
from viz_attn.ui.heads.run import Run, show_run
from viz_attn.ui.text_box import answered, text_box
from viz_attn.ui.transformers import get_transformer, transformer_picker

EXAMPLE = "The old man sold his car. Why had the old man sold his"

file = upload.opened()
with st.container(horizontal=True, vertical_alignment="bottom"):
    if file:
        upload.close_button(file)
    else:
        name = transformer_picker()
    sort = controls.sort_picker()
    st.space("stretch")
    upload.uploader()
text = "" if file else text_box(EXAMPLE)
with st.container(horizontal=True, vertical_alignment="center"):
    with (switches := st.container(horizontal=True, width="content")):
        options = controls.switches(sort)
    st.space("stretch")
    export.place()

if file:
    show_heads(explorer_of(file.maps, file.name, options), "upload")
elif model := get_transformer(name):
    with switches:
        mask = controls.mask_switch(model)
    run = Run(model, text, mask, switching.heads_off(model))
    view = show_run(run, options)
    answered()

    steps = st.expander("Step by step", key=link.bind("steps", False), on_change="rerun")
    guesses = st.expander("Switch heads off", key=link.bind("guesses", False), on_change="rerun")
    if steps.open:
        with steps:
            walkthrough.show_steps(run, view, options.words)
    if guesses.open:
        with guesses:
            switching.show_switches(run, view)
