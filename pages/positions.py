"""How does a model know word order?"""

import streamlit as st

from viz_attn.errors import InputError
from viz_attn.ui import widgets
from viz_attn.ui.positions import controls, order, panels, room
from viz_attn.ui.text_box import text_box
from viz_attn.ui.transformers import get_transformer, transformer_picker
from viz_attn.ui.view import view_of

view = view_of(controls.PositionsView)
kinds = controls.kind_picker(view)
if len(kinds) != 1:
    st.markdown(panels.NUMBERS if kinds else "Pick an encoding above.")
verdicts, pictures, places = {}, {}, panels.places(kinds, view.across)
controls.settings_picker(view)

st.markdown(order.QUESTION)
left, middle, right = st.columns(3, gap="medium")
with left:
    text = text_box("Dog bites man")
with middle:
    other = order.other_box(view, text)
with right:
    name = transformer_picker()
results = st.container(gap="xsmall")

width = room.column_width(view.across)
# The formulas need no model, so they are drawn before it is waited for.
for kind, place in places.items():
    pictures[kind], verdicts[kind] = panels.lay_out(kind, place, alone=len(kinds) == 1)
    if kind != "learned":
        with pictures[kind]:
            panels.show_encoding(kind, view, width)
panels.show_ratio(view)
if (how := widgets.expander(view, "how", "How this works")).open:
    how.markdown(panels.HOW)

with results:
    model = get_transformer(name)
table = panels.table_of(model) if model and "learned" in kinds else None
usable = [kind for kind in kinds if kind != "learned" or table is not None]
panels.offer_figures(usable, view, table)
if model:
    if "learned" in kinds:
        with pictures["learned"]:
            panels.show_learned(model, table, view, width)
    try:
        pair = order.pair_of(model, text, other)
    except InputError as error:
        results.text(str(error))
    else:
        found = {kind: pair.vectors(kind, table, view.head) for kind in usable}
        for kind, vectors in found.items():
            verdicts[kind].markdown(order.verdict(kind, pair, vectors))
        with results:
            order.show_vectors(pair, found, view.across)
