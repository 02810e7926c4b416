"""Who may see whom, and what does that do to attention?"""

import streamlit as st

from viz_attn.ui import export
from viz_attn.ui.masks import controls
from viz_attn.ui.masks.lessons import show_lessons
from viz_attn.ui.masks.scene import MaskedHead, show_scene
from viz_attn.ui.text_box import answered, text_box
from viz_attn.ui.transformers import get_transformer, transformer_picker
from viz_attn.ui.view import view_of

EXAMPLE = "The film was not as good as the book"

view = view_of(controls.MasksView)
with st.container(horizontal=True, key="asking"):
    with st.container():
        text = text_box(EXAMPLE)
    with st.container(horizontal=True, vertical_alignment="bottom", width="content"):
        name = transformer_picker()
        options = st.popover("Options", icon=":material/tune:")
        export.place()
heads = options.container()
recipe = controls.recipe_picker(view, options)

if model := get_transformer(name):
    model.need("mask", "vectors", "output")
    with heads:
        controls.head_picker(view, model)
    scene = MaskedHead(model, text, recipe, view)
    show_scene(scene)
    answered()
    show_lessons(scene)
