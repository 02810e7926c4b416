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
with (top := st.container(horizontal=True, vertical_alignment="bottom")):
    name = transformer_picker()
text = text_box(EXAMPLE)
recipe = controls.recipe_picker(view)

if model := get_transformer(name):
    with top:
        controls.head_picker(view, model)
        st.space("stretch")
        export.place()
    scene = MaskedHead(model, text, recipe, view)
    show_scene(scene)
    answered()
    show_lessons(scene)
