"""The loaded model at work, with the means to keep it."""

import io
from functools import partial

import numpy as np
import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from viz_attn.arrays import FloatArray
from viz_attn.charts.export.texts import Shown, Texts, page
from viz_attn.errors import InputError
from viz_attn.explain.classifier import Classifier
from viz_attn.explain.study import Study
from viz_attn.files.vectors import read_vectors
from viz_attn.keras_import.questionnaire import Questionnaire
from viz_attn.models.attention_layer import AttentionLayer, vectors
from viz_attn.results.explanation import Explanation
from viz_attn.results.maps import AttentionMaps
from viz_attn.sharing.packing import Vectors, pack_model
from viz_attn.ui import classifiers, export, link, widgets
from viz_attn.ui.classifier.heatmap import STYLE
from viz_attn.ui.engine import wait_for_keras
from viz_attn.ui.explorer import explorer_of, show_heads
from viz_attn.ui.memory import remembered
from viz_attn.ui.model.found import show_settings
from viz_attn.ui.model.view import ModelView
from viz_attn.ui.share import things
from viz_attn.ui.text_box import text_boxes
from viz_attn.ui.uploads import show_problem, take_files

NAME = "yours"  # in the picker and the link
ENGLISH = "The plot is thin, but the acting is wonderful."
CHINESE = "房间很干净，可是早餐不太好。"
RANDOM_VECTORS, MOST_PADDING = 8, 10**6
UNCHECKED = " (unchecked)"


def finished(form: Questionnaire) -> Classifier | AttentionLayer | None:
    """The model, once every question is answered."""
    if count := len(form.unanswered):
        st.caption(f"{count} more to answer, and your model's attention appears.")
        return None
    wait_for_keras()
    try:
        with st.spinner("Building your model…"):
            return form.model()
    except InputError as error:  # the questions must still appear, so that it can be mended
        show_problem(error)
        return None


def offer(form: Questionnaire, model: Classifier | AttentionLayer) -> None:
    """Its status and its download. A classifier also joins the picker of the other pages."""
    if isinstance(model, Classifier):
        title = form.name + (UNCHECKED if model.unchecked else "")
        if classifiers.own().get(NAME) != (own := classifiers.Own(title, model)):
            classifiers.add_classifier(NAME, own)
        if model.unchecked:
            hint = "A wrong setting gives a wrong picture. Examples below can confirm them all."
            st.badge("Unchecked", icon=":material/help:", color="orange", help=hint)
        elif form.confirmation:
            st.badge("Reproduces your examples", icon=":material/check:", color="green")
    st.space("stretch")
    show_settings(form)
    suffix = model.model.suffix if isinstance(model, Classifier) else ".keras"
    name = f"{form.name.split('.')[0]}-viz-attn{suffix}"
    hint = "With its vocabulary and settings, so that it opens again with no questions."
    widgets.download(f"Save as one {suffix} file", partial(pack_model, model), name, help=hint)


def show_classifier(classifier: Classifier) -> Explanation:
    def known(text: str) -> int:
        """Tokens that it knows. Added ones don't count, nor bytes that share a character."""
        tokens = classifier.model.tokenizer.encode(text)
        whole = [span for span in tokens.spans if tokens.spans.count(span) == 1]
        pairs = zip(tokens.spans, tokens.unknown, strict=True)
        return sum(span in whole and span[0] < span[1] and not unknown for span, unknown in pairs)

    example = max(ENGLISH, CHINESE, key=lambda text: known(text.strip(".。")) / len(text))
    text = text_boxes(example, classifier.model.pairs)
    result = remembered("explanation", (classifier, text), lambda: classifier.explain(text))
    view = Texts([Shown(Study(result))])
    st.html(STYLE)
    st.html(view.block())
    export.offer("Coloured text", view.figure)
    export.offer_html("classifier", partial(page, [view]))
    return result


def show_layer(view: ModelView, layer: AttentionLayer, name: str) -> None:
    """On the visitor's vectors, or on random ones until there are some."""
    inputs = {"x": "Vectors"}
    if len(set(layer.widths)) > 1:
        inputs = {"x": "Queries", "keys": "Keys", "values": "Values"}
    files = {}
    with st.container(horizontal=True, vertical_alignment="center"):
        for (argument, label), width in zip(inputs.items(), layer.widths, strict=False):
            files[argument] = pick_vectors(view, argument, label, width)
        with st.container(width=230):
            if causal := layer.causal:
                st.caption("This layer sees only the past.")
            else:
                causal = widgets.value(view, "causal", "See only the past")
            label = "Padded tokens at the end"
            padded = widgets.value(view, "padded", label, st.number_input, range(MOST_PADDING + 1))

    def attend() -> AttentionMaps:
        random, arrays = np.random.default_rng(0), {}
        for (argument, file), width in zip(files.items(), layer.widths, strict=False):
            made_up = random.normal(size=(RANDOM_VECTORS, width))
            arrays[argument] = read_vectors(file.title, file.value.data) if file else made_up
        queries, keys = layer.attend(**arrays).visible.shape
        if padded >= keys:
            raise InputError(f"There are only {keys:,} tokens. Pad fewer than that.")
        real = np.arange(keys) < keys - padded
        q_mask, a_mask = real if queries == keys else None, "history_only" if causal else None
        return layer.attend(q_mask=q_mask, v_mask=real, a_mask=a_mask, **arrays)

    maps = remembered("layer", (layer, files, causal, padded), attend)
    notes = [file.title for file in files.values() if file]
    if not all(files.values()):
        notes += ["These are random vectors, until you upload your own."]
    show_heads(explorer_of(maps, name, notes=notes), "layer")
    widgets.download("Download the layer's output", partial(npy, maps.output), "output.npy")


def pick_vectors(view: ModelView, name: str, label: str, width: int) -> link.Thing | None:
    """The file that was last dropped for this layer, or the one that the link shares."""

    def read(file: UploadedFile) -> link.Thing:
        vectors(file.name, read_vectors(file.name, file.getvalue()), width)
        return link.Thing("vectors", file.name, Vectors(file.getvalue()))

    label += f": an .npy of shape (tokens, {width})"
    take_files(label, f"vectors-{name}", read, partial(setattr, view, name))
    return things.settle(view, name, "vectors")


def npy(output: FloatArray | None) -> bytes:
    stream = io.BytesIO()
    np.save(stream, np.asarray(output))
    return stream.getvalue()
