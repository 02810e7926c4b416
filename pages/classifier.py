"""What does the model say of my text, which words did it, and can I trust that?"""

import streamlit as st

from viz_attn.explain import Study
from viz_attn.ui.classifier import controls, details, examples, heatmap, notes, studies
from viz_attn.ui.classifiers import classifier_picker, get_classifier
from viz_attn.ui.text_box import answered, live_picture, text_box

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
    even = controls.what_if(struck)


def draw(text: str) -> Study:
    struck = heatmap.struck_words(text)
    study = studies.get_study(
        classifier.evenly if even else classifier, heatmap.blanked(text, struck), label
    )
    with headline:
        heatmap.show_prediction(study, studies.get_study(classifier, text, label))
    heatmap.show_heatmap(study, measure, text, struck)
    return study


with picture:
    study = live_picture(draw, text)
answered()
with sentences:
    notes.show_notes(name, study)
details.show_parts(parts, study, measure)
