"""What does the model say of my text, which words did it, and can I trust that?"""

from dataclasses import replace

import streamlit as st

from viz_attn.ui import export
from viz_attn.ui.classifier import controls, details, examples, exports, heatmap, notes, studies
from viz_attn.ui.classifiers import classifier_picker, get_classifier, titles
from viz_attn.ui.text_box import answered, text_box

st.html(heatmap.STYLE)
with st.container(horizontal=True, horizontal_alignment="distribute", vertical_alignment="bottom"):
    name = classifier_picker()
    examples.example_buttons()
text = text_box(examples.opening_text(name))
struck = heatmap.struck_words(text)

classifier = get_classifier(name)
with notes.offering_another_model(name, text):
    studies.get_study(classifier, text, None)

with st.container(horizontal=True, vertical_alignment="center"):
    headline = st.container(key="headline")
    label = controls.label_picker(classifier)
    measure = controls.measure_picker()
picture, sentences = st.container(), st.container(key="notes", gap="xsmall")
with st.container(horizontal=True, horizontal_alignment="distribute", vertical_alignment="center"):
    parts = details.part_picker()
    with st.container(horizontal=True, vertical_alignment="center", width="content"):
        even = controls.what_if(struck)
        export.place()

scene = heatmap.Scene(classifier, text, struck, label, measure, even)
study = scene.study
with headline:
    st.html(scene.prediction())
with picture:
    heatmap.show_heatmap(scene)
answered()
with sentences:
    notes.show_notes(name, study)
exports.offer_view(titles()[name], scene)
details.show_parts(parts, replace(scene.shown, name=titles()[name]), measure)
