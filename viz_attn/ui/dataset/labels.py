"""Matching a table's labels to the model's classes."""

import streamlit as st

from viz_attn.evaluation.scores import Evaluation
from viz_attn.text.labels import match_labels
from viz_attn.text.wording import listed
from viz_attn.ui import link
from viz_attn.ui.dataset.work import Work
from viz_attn.ui.escaping import plain
from viz_attn.ui.memory import remembered

MOST_MENUS = 40
LEFT_OUT = ""


def get_mapping(work: Work) -> dict[str, str | None]:
    """The class of each label. Changes to it are kept."""
    table, classes = work.table, work.classifier.class_names
    kept = remembered("table mappings", table, dict)
    if classes not in kept:
        kept[classes] = match_labels(table.labels or [], classes)
    mapping = kept[classes]

    def whole(changes: dict[str, str | None]) -> dict[str, str | None]:
        return {label: label for label in mapping} | changes

    def valid(changes: dict[str, str | None]) -> bool:
        return changes.keys() <= mapping.keys() and {*whole(changes).values()} <= {*classes, None}

    if (changes := link.take("classes", dict, valid)) is not None:
        mapping.update(whole(changes))
    link.show("classes", {label: name for label, name in mapping.items() if label != name})
    return mapping


def show_mapping(work: Work, result: Evaluation) -> None:
    """Unfolded when a label has no class by itself."""
    mapping, classes = get_mapping(work), result.class_names
    found = match_labels(mapping, classes)
    unmatched = not all(found.values())
    if not mapping or (all(label == name for label, name in mapping.items()) and not result.swap):
        return
    labels = sorted(found, key=lambda label: found[label] is not None)

    def keep(label: str, key: str) -> None:
        mapping[label] = st.session_state[key] or None

    unfolded = link.bind("matching", unmatched, key=f"matching/{work.table.name}/{unmatched}")
    with st.expander("Match labels to classes", key=unfolded, on_change="rerun"):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            for label in labels[:MOST_MENUS]:
                st.session_state[key := f"class of {label}"] = mapping[label] or LEFT_OUT
                st.selectbox(
                    plain(f"{listed([label])} is"),
                    [LEFT_OUT, *classes],
                    format_func=lambda name: name or "Not judged",
                    key=key,
                    on_change=keep,
                    args=[label, key],
                    width=170,
                )
        if len(labels) > MOST_MENUS:
            st.caption(f"{len(labels) - MOST_MENUS:,} more labels can be renamed in the file.")
