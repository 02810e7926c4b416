"""What sharing adds to every run: the button, the link's problems, and a warning on leaving."""

from typing import Any
from urllib.parse import urlencode

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from viz_attn.ui import classifiers, link, post, uploads, visits
from viz_attn.ui.escaping import plain
from viz_attn.ui.share import dialog, things, withdrawal
from viz_attn.ui.share.storing import sharing
from viz_attn.ui.training.job import TrainingView
from viz_attn.ui.view import view_of


def begin() -> DeltaGenerator:
    """Draw the button. Returns the corner that it stands in."""
    if keys := link.current().unread.pop("withdraw", None):  # taken out, so that no link repeats it
        withdrawal.ask(keys.split(","))
    if st.context.is_embedded:
        uploads.WAYS_OUT.set([])
        return st.container(key="embedded", width="content")
    corner = st.container(key="share", width="content")
    corner.button("Share", icon=":material/share:", on_click=lambda: sharing().update(open=True))
    return corner


def end(corner: DeltaGenerator, notices: DeltaGenerator, title: str) -> None:
    address, follow = link.write()
    if problems := link.problems():
        notices.warning(plain(problems))
    visits.note(has_work := ("long" in address and "shared" not in address) or unstored())
    with corner:
        post.send("address", address=urlencode(address) if follow else None, guard=has_work)
        if st.context.is_embedded:
            url = dialog.url_of(address)
            for place in (corner, *uploads.WAYS_OUT.get()):
                kind: Any = "tertiary" if place is corner else "primary"
                place.link_button("Open in viz-attn", url, type=kind, icon=":material/open_in_new:")
    if sharing().withdrawing:
        withdrawal.confirm()
    elif sharing().open:
        dialog.show(title)


def unstored() -> bool:
    """Whether a reload would lose a model, a file or a training run."""
    stored = link.current()
    return (
        any(own.classifier not in stored.ids for own in list(classifiers.own().values()))
        or any(not stored.id_of(thing) for thing in things.everything())
        or view_of(TrainingView).busy
    )
