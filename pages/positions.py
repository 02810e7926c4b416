"""How does a model know word order?"""

import streamlit as st

from viz_attn.errors import InputError
from viz_attn.ui import widgets
from viz_attn.ui.positions import controls, order, panels
from viz_attn.ui.text_box import text_box
from viz_attn.ui.transformers import get_transformer, transformer_picker
from viz_attn.ui.view import view_of

view = view_of(controls.PositionsView)
left, middle, right = st.columns(3, gap="medium")
with left:
    text = text_box("Dog bites man")
with middle:
    other = order.other_box(view, text)
with right:
    name = transformer_picker()
with st.container(gap="xxsmall"):
    messages = st.container(gap=None)
    kinds = controls.kind_picker(view)
controls.settings_picker(view)

# The formulas need no model, so they are drawn before it is waited for.
verdicts, places = {}, panels.places(kinds, view.across)
for kind, place in places.items():
    with place:
        panels.show_title(kind)
        verdicts[kind] = st.container(key=f"verdict-{kind}", height=28, border=False)
        if kind != "learned":
            panels.show_encoding(kind, view)
if not kinds:
    st.caption("Pick an encoding above, or several to see them side by side.")
panels.show_ratio(view)
if (how := widgets.expander(view, "how", "How this works")).open:
    how.markdown(panels.HOW)

with messages:
    model = get_transformer(name)
table = panels.table_of(model) if model else None
usable = [kind for kind in kinds if kind != "learned" or table is not None]
panels.offer_figures(usable, view, table)
if model:
    if "learned" in kinds:
        with places["learned"]:
            panels.show_learned(model, table, view)
    try:
        pair = order.pair_of(model, text, other)
    except InputError as error:
        messages.text(str(error))
    else:
        with messages:
            order.show_notes(pair)
        found = {kind: pair.vectors(kind, table, view.head) for kind in usable}
        if found:
            order.offer_vectors(pair, found)
        for kind, vectors in found.items():
            with verdicts[kind]:
                order.show_verdict(kind, pair, vectors)
            with places[kind]:
                order.show_vectors(kind, vectors)
