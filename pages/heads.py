"""What does each head look at, how is that computed, and which heads caused the answer?"""

from dataclasses import replace

import streamlit as st

from viz_attn.models.fine_tuned import FineTuned
from viz_attn.ui import export, widgets
from viz_attn.ui.classifier.heatmap import STYLE
from viz_attn.ui.classifiers import takes_pairs
from viz_attn.ui.explorer import explorer_of, show_heads
from viz_attn.ui.heads import answer, choice, controls, example, switching, upload, walkthrough
from viz_attn.ui.heads.guide import LAYOUT, footnote, guide
from viz_attn.ui.heads.output import output_box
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
    with (asking := st.container(horizontal=True, key="asking")), st.container():
        text = text_boxes(example.opening_text(name), takes_pairs(name))
with st.container(horizontal=True, vertical_alignment="center"):
    reading = st.container(key="guide", gap=None)
    with st.container(
        horizontal=True, vertical_alignment="center", width="content", gap="xsmall", key="tools"
    ):
        leading = st.container(width="content")
        more = st.popover("Options", icon=":material/tune:").container(width=320)
        export.place()

model = None if file or maps_only else get_transformer(name)
with more:
    options = controls.switches(
        view, with_effects=not (file or maps_only or (model and "off" in model.lacks))
    )
if file.value.others if file else model and model.translates:
    with leading:
        options = replace(options, part=controls.part_picker(view))

if file:
    explorer = explorer_of(file.value, file.title, options)
    reading.caption(guide(explorer.maps))
    show_heads(explorer, "upload")
elif own and maps_only:
    said = show_maps_only(own, text, options, reading)
    with asking.container(key="answer", width=300):
        answer.show_headline("Prediction", said)
elif model:
    with more:
        run, answers, effects = controls.chosen_run(model, text), None, None
    if model.translates:
        with asking.container(key="output"):
            output_box(run)
    else:
        with asking.container(key="answer", width=300):
            answers = answer.show_answer(run, own.classifier.class_names if own else ())
    progress = st.container(key="waiting")
    if answers and "off" not in model.lacks:
        with more, st.container(horizontal=True):
            chosen = answer.pick_contest(view, answers)
        with leading:
            options = replace(options, effect=controls.effect_switch(view))
        with progress:
            effects = answer.get_effects(view, answers, *chosen)
    if "vectors" not in model.lacks:
        walkthrough.pin_chosen_cell(view, run)
    shown = run.explorer(options, effects).maps
    reading.caption(example.task_hint(run) or guide(shown))
    gaze = show_run(run, options, effects)
    answered()
    example.show_circuit(effects)
    st.caption(footnote(model, shown))

    steps = "vectors" not in model.lacks and widgets.expander(view, "steps", "Step by step")
    guesses = "off" not in model.lacks and widgets.expander(view, "guesses", "Switch heads off")
    if steps and steps.open:
        with steps:
            walkthrough.show_steps(view, run, gaze, shown)
    if guesses and guesses.open:
        with guesses:
            switching.show_switches(run, gaze, answers)
upload.uploader(view)
