"""Over my whole table, where is the model wrong, and what does it rely on?"""

import streamlit as st

from viz_attn.ui import export
from viz_attn.ui.classifiers import classifier_picker, get_classifier, takes_pairs
from viz_attn.ui.dataset import overview, parts, picks
from viz_attn.ui.dataset.view import Dataset, DatasetView
from viz_attn.ui.table import drop_table, example_table, has_table, settle_table
from viz_attn.ui.view import view_of

for style in picks.STYLES:
    st.html(style)
left, right = st.columns([2, 3], gap="large")
with left:
    name = classifier_picker()
with right:
    drop_table()

with st.container(key="own_table"):
    if has_table():
        table = settle_table(takes_pairs(name))
    else:
        table = example_table("chinese" if name == "chinese" else "english")
        left.caption(f"{len(table)} example reviews, model-labelled: another AI gave the answers.")

if table and (classifier := get_classifier(name)):
    status = st.container(key="progress")
    data = Dataset(view_of(DatasetView), classifier, table)
    result = overview.get_evaluation(data)
    overview.show_headline(data.view, result)
    with st.container(key="remarks", gap="xsmall"):
        overview.show_notes(name, data, result)
    overview.show_cells(data, result)
    parts.show_parts(data, result)
    export.finish()
    with status:
        data.carry_on()
