"""What does each head look at, how is that computed, and which heads caused the answer?"""

from dataclasses import replace

import streamlit as st

from viz_attn.models.fine_tuned import FineTuned
from viz_attn.ui import export, widgets
from viz_attn.ui.classifier.heatmap import STYLE
from viz_attn.ui.classifiers import takes_pairs
from viz_attn.ui.explorer import explorer_of, show_heads
from viz_attn.ui.heads import answer, choice, controls, example, switching, upload, walkthrough
from viz_attn.ui.heads.guide import LAYOUT, guide
from viz_attn.ui.heads.run import show_maps_only, show_run
from viz_attn.ui.heads.view import HeadsView
from viz_attn.ui.menu import unbundled
from viz_attn.ui.share import things
from viz_attn.ui.text_box import answered, text_boxes
from viz_attn.ui.transformers import get_transformer
from viz_attn.ui.view import view_of

view = view_of(HeadsView)
st.html(STYLE)
st.html(LAYOUT)
file = things.settle(view, "file", "maps")
with st.container(horizontal=True, horizontal_alignment="distribute", vertical_alignment="bottom"):
    if file:
        upload.close_button(view, file.title)
    name = "" if file else choice.model_picker(view)
    example.example_buttons(view)
own = unbundled().get(name)
maps_only = own and not isinstance(own.classifier.model, FineTuned)
if not file:
    with st.container(horizontal=True, key="asking"):
        with st.container():
            text = text_boxes(example.opening_text(name), takes_pairs(name))
        headline = st.container(key="answer", width=300)
with st.container(horizontal=True, vertical_alignment="center"):
    reading = st.container(key="guide")
    with st.container(
        horizontal=True, vertical_alignment="center", width="content", gap="xsmall", key="tools"
    ):
        leading = st.container(width="content")
        with st.popover("Options", icon=":material/tune:"), (more := st.container(width=320)):
            options = controls.switches(view, with_effects=not (file or maps_only))
        export.place()

if file:
    reading.caption(guide(file.value))
    show_heads(explorer_of(file.value, file.title, options), "upload")
elif own and maps_only:
    said = show_maps_only(own, text, options, reading)
    with headline:
        answer.show_headline("Prediction", said)
elif model := get_transformer(name):
    with more:
        run, effects = controls.chosen_run(model, text), None
    with headline:
        answers = answer.show_answer(run, own.classifier.class_names if own else ())
    progress = st.container(key="waiting")
    if answers:
        with more, st.container(horizontal=True):
            chosen = answer.pick_contest(view, answers)
        with leading:
            options = replace(options, effect=controls.effect_switch(view))
        with progress:
            effects = answer.get_effects(view, answers, *chosen)
    reading.caption(guide(run.maps))
    walkthrough.pin_chosen_cell(view, run)
    gaze = show_run(run, options, effects)
    answered()
    example.show_circuit(effects)

    steps = widgets.expander(view, "steps", "Step by step")
    guesses = widgets.expander(view, "guesses", "Switch heads off")
    if steps.open:
        with steps:
            walkthrough.show_steps(view, run, gaze, run.explorer(options, effects).maps)
    if guesses.open:
        with guesses:
            switching.show_switches(run, gaze, answers)
upload.uploader(view)
