"""What does the model say of my text, which words did it, and can I trust that?"""

import streamlit as st

from viz_attn.text.tokens import as_one
from viz_attn.ui import export
from viz_attn.ui.classifier import controls, details, examples, exports, heatmap, notes, studies
from viz_attn.ui.classifier.view import ClassifierView
from viz_attn.ui.classifiers import classifier_picker, get_classifier, takes_pairs, title_of
from viz_attn.ui.text_box import answered, text_boxes
from viz_attn.ui.view import view_of

view = view_of(ClassifierView)
st.html(heatmap.STYLE)
with st.container(horizontal=True, vertical_alignment="bottom", gap="medium", key="choosing"):
    name = classifier_picker()
    examples.example_buttons(view, name)
text = text_boxes(examples.opening_text(name), takes_pairs(name))
heatmap.settle_struck(view, text)

if classifier := get_classifier(name):
    with notes.offering_another_model(name, as_one(text)):
        studies.get_study(classifier, text, None)

    with st.container(horizontal=True, vertical_alignment="center"):
        headline = st.container(key="headline")
        controls.label_picker(view, classifier)
        classifier = controls.layer_picker(view, classifier, name)
        controls.measure_picker(view)
    picture, sentences = st.container(), st.container(key="notes", gap="xsmall")
    with st.container(
        horizontal=True, horizontal_alignment="distribute", vertical_alignment="center"
    ):
        details.part_picker(view, classifier)
        with st.container(horizontal=True, vertical_alignment="center", width="content"):
            controls.what_if(view)
            export.place()

    scene = heatmap.Scene(view, classifier, title_of(name), text)
    shown = scene.shown()
    with headline:
        heatmap.show_prediction(shown)
    with picture:
        measure = heatmap.show_heatmap(scene, shown)
    answered()
    with sentences:
        examples.show_truth(name, shown)
        above = details.Above(shown, measure, notes.show_notes(view, name, shown.study))
    exports.offer_texts(above.texts)
    details.show_parts(view, above)
