"""What the files turned out to hold, as a row of layers."""

import re
from dataclasses import asdict
from html import escape
from pathlib import Path
from textwrap import indent
from typing import Any, cast

import streamlit as st

from viz_attn.blueprint import Blueprint
from viz_attn.explain.classifier import Classifier
from viz_attn.formulas import FORMULAS
from viz_attn.keras_import.blocks import ROLES
from viz_attn.keras_import.imported import ImportedClassifier
from viz_attn.keras_import.multi_head import ImportedLayer
from viz_attn.keras_import.questionnaire import Questionnaire
from viz_attn.keras_import.template import Template
from viz_attn.keras_import.wired import Wired
from viz_attn.keras_import.writing import Writer
from viz_attn.models.birnn import BiRNNModel
from viz_attn.models.fine_tuned import FineTuned
from viz_attn.text.keras_words import KerasWords
from viz_attn.text.wording import counted
from viz_attn.ui.model.branches import Card, stages

STYLE = Path(__file__).with_suffix(".css")
CELLS = {"gru": "GRU", "gru_reset_before": "GRU, reset before", "lstm": "LSTM"}


def show_layers(form: Questionnaire) -> None:
    opened, branched = form.opened, list[list[Card]]()
    if isinstance(opened, ImportedLayer):
        shapes = [tensors[0].shape for tensors in opened.weights]
        cards = [(role.title(), f"{a} → {b}") for role, (a, b) in zip(ROLES, shapes, strict=True)]
    elif isinstance(opened, ImportedClassifier):
        known, cards = form.answers | opened.recorded, [vocabulary(opened)]
        if isinstance(opened.network, Template):
            sizes = opened.network.structure.sizes | {"pooling": known.get("pooling")}
            cards += layers(sizes, opened.recorded.get("maxlen"))
        elif isinstance(opened.network, Wired):
            branched = stages(opened.network, known)
    else:
        cards = [saved_vocabulary(opened)]
        if isinstance(opened.model, BiRNNModel):
            sizes = asdict(opened.model.architecture)
            cards += layers(sizes, sizes["maxlen"])
        elif isinstance(opened.model, FineTuned):  # an upload is always of a family that we compute
            cards += blocks(cast("Blueprint", opened.model.transformer.blueprint))
        elif isinstance(writer := getattr(opened.model, "write", None), Writer):
            branched = stages(writer.network, writer.settings)
    items = "".join(map(stage, [*([card] for card in cards), *branched]))
    chained = "" if isinstance(opened, ImportedLayer) else " va-chain"
    st.html(f'<ol class="va-layers{chained}" aria-label="Layers found">{items}</ol>')


def stage(cards: list[Card]) -> str:
    """Long names of classes may break before a capital."""
    broken = ((re.sub("(?<=[a-z])(?=[A-Z])", "<wbr>", escape(name)), rest) for name, rest in cards)
    inside = "".join(f"<div><b>{name}</b>{escape(rest)}</div>" for name, rest in broken)
    return f"<li>{inside}</li>"


def format_of(form: Questionnaire) -> str:
    if isinstance(form.opened, Classifier):
        return "Hugging Face" if isinstance(form.opened.model, FineTuned) else "Saved by viz-attn"
    contents = form.opened.contents
    return contents.format + (contents.keras_version and f", version {contents.keras_version[:12]}")


def show_settings(form: Questionnaire) -> None:
    """What the files record, and the answers as Python takes them."""
    if isinstance(opened := form.opened, Classifier):
        return
    with st.popover("Settings", type="tertiary"):
        if recorded := opened.bypassable | opened.recorded:
            st.caption("Read from the files")
            st.code(keywords(recorded), "python", wrap_lines=True)
        if form.answers:
            bare = isinstance(opened, ImportedLayer)
            loader = "load_attention_layer" if bare else "load_classifier"
            st.caption("Your answers, in Python")
            given = form.answers | ({"class_names": list(form.names)} if form.names else {})
            arguments = indent(f"{form.files!r},\n{keywords(given)}", "    ")
            call = f"import viz_attn\n\nmodel = viz_attn.{loader}(\n{arguments}\n)"
            st.code(call, "python", wrap_lines=True)


def keywords(settings: dict[str, Any]) -> str:
    return "\n".join(f"{key}={value!r}," for key, value in settings.items())


def vocabulary(imported: ImportedClassifier) -> Card:
    words, used = imported.words, imported.words.used
    count = f"{used:,}" if used == words.listed else f"{used:,} of {words.listed:,}"
    return words.source.rpartition("/")[2], f"{count} tokens"


def saved_vocabulary(classifier: Classifier) -> Card:
    if isinstance(classifier.model.tokenizer, KerasWords):
        return "Vocabulary", f"{len(classifier.model.tokenizer.vocabulary):,} tokens"
    return "Vocabulary", "subwords"


def blocks(b: Blueprint) -> list[Card]:
    size = f"{counted(b.layers, 'layer')} × {counted(b.heads, 'head')}"
    return [
        ("Embedding", f"{b.vocab_size:,} × {b.width:,}"),
        ("Decoder" if b.causal else "Encoder", size),
        ("Output", counted(len(b.labels), "score" if b.last_activation == "linear" else "label")),
    ]


def layers(sizes: dict[str, Any], maxlen: int | None) -> list[Card]:
    cards = [("Embedding", f"{sizes['vocab_size']:,} × {sizes['embedding_dim']:,}")]
    for cell, units in zip(sizes["cell"], sizes["units"], strict=True):
        cards.append((f"Bidirectional {CELLS[cell]}", f"2 × {units:,} units"))
    length = f"over {maxlen:,} positions" if maxlen else "over the tokens"
    formula = FORMULAS.get(sizes["pooling"])
    cards.append((f"{formula.title} attention" if formula else "Attention", length))
    if sizes["dense_size"]:
        cards.append(("Dense", " → ".join(f"{units:,}" for units in sizes["dense_size"])))
    return [*cards, ("Output", counted(sizes["classes"], "unit"))]
