"""The text box. It starts one run of the page at a time.

Streamlit cancels a run when the next begins, so sending every key at once would freeze the picture
until typing stops. The box waits for `answered` and then sends whatever it holds by then. Where a
picture follows the keys by itself (see live.py), it also waits for a pause.
"""

from pathlib import Path

import streamlit as st

from viz_attn.ui import link, live
from viz_attn.ui.assets import component

BOX = component(
    Path(__file__),
    '<label for="text">Text</label><textarea id="text" rows="1" dir="auto" spellcheck="false"'
    ' placeholder="Type or paste a text"></textarea>',
)
ANSWER = component(Path(__file__).with_name("answer"))


def text_box(example: str) -> str:
    """The visitor's text, which follows them from page to page. Until they type, the example."""
    state = st.session_state
    linked = link.view().unread.get("text")
    if linked is not None:
        set_text(None if linked == example else linked)
    state["text"] = example if state.get("typed") is None else state["typed"]
    text: str = state[link.bind("text", example, key="text")]
    BOX(key="text_box", data={"text": text} | live.stamp(), on_edit_change=take_edit)
    with st.container(key="hints"):
        if not link.keeps("text", text):
            st.caption("This text is too long for the address bar. Share keeps it; a reload won't.")
    return text


def set_text(text: str | None) -> None:
    """Replace what is in the box, from a callback. None brings back each page's example."""
    st.session_state["typed"] = text
    st.session_state["replacements"] = st.session_state.get("replacements", 0) + 1


def take_edit() -> None:
    if edit := st.session_state["text_box"].get("edit"):
        st.session_state["typed"], st.session_state["edit"] = edit["text"], edit["number"]


def answered() -> None:
    """Tell the box that the picture is drawn. Every run ends so; call it before slower extras."""
    if slot := st.session_state.pop("answer_slot", None):
        with slot:
            ANSWER(key="answer", data=live.stamp())


def prepare() -> None:
    """Begin a run: keep an invisible, fixed place for the answer."""
    st.session_state["answer_slot"] = st.container(key="invisible")
