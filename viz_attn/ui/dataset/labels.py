"""Matching a table's labels to the model's classes."""

from dataclasses import dataclass
from functools import partial
from weakref import ref

import streamlit as st

from viz_attn.evaluation.scores import Evaluation, Mapped
from viz_attn.text.labels import match_labels
from viz_attn.text.wording import listed
from viz_attn.ui import link, widgets
from viz_attn.ui.dataset.view import Dataset
from viz_attn.ui.escaping import plain
from viz_attn.ui.memory import remembered
from viz_attn.ui.view import View, view_of, written_as

MOST_MENUS = 40
LEFT_OUT = ""


@dataclass
class Matching(View):
    """There is one for each set of classes. It holds the labels that are not their own class."""

    renamed: dict[str, str | None] = written_as("classes", None)  # noqa: RUF009
    matching: bool = False

    def match(self, mapping: Mapped) -> None:
        self.renamed = renamed_in({**self.renamed, **mapping})


def renamed_in(mapping: Mapped) -> dict[str, str | None]:
    return {label: name for label, name in mapping.items() if label != name}


def matching_of(data: Dataset) -> Matching:
    view = view_of(Matching, repr(data.classifier.class_names))
    view.based_on(ref(data.table), "renamed", "matching")
    return view


def get_mapping(data: Dataset) -> Mapped:
    """The class of each label."""
    labels, classes = data.labels or [], data.classifier.class_names
    found = remembered("classes", (data.table, classes), lambda: match_labels(labels, classes))

    def whole(renamed: Mapped) -> Mapped:
        return {label: label for label in found} | dict(renamed)

    def allowed(renamed: Mapped) -> bool:
        return renamed.keys() <= found.keys() and {*whole(renamed).values()} <= {*classes, None}

    return whole(link.settle(matching_of(data), "renamed", allowed, renamed_in(found)))


def show_mapping(data: Dataset, result: Evaluation) -> None:
    """Unfolded when a label has no class by itself."""
    view, found = matching_of(data), match_labels(result.mapping, result.class_names)
    if not (view.renamed or result.swap):
        return
    labels = sorted(found, key=lambda label: found[label] is not None)
    with widgets.expander(view, "matching", "Match labels to classes", not all(found.values())):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            for label in labels[:MOST_MENUS]:
                name = result.mapping[label] or LEFT_OUT
                keep = partial(lambda label, name: view.match({label: name or None}), label)
                st.selectbox(
                    plain(f"{listed([label])} is"),
                    [LEFT_OUT, *result.class_names],
                    format_func=lambda name: name or "Not judged",
                    width=170,
                    **widgets.showing(f"class of {label}", name, keep),
                )
        if len(labels) > MOST_MENUS:
            st.caption(f"{len(labels) - MOST_MENUS:,} more labels can be renamed in the file.")
