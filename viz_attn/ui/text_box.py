"""The text box. It sends each keystroke, but only one at a time.

Streamlit cancels a run when the next begins, so sending every key at once would freeze the picture
until typing stops. The box waits for `answered` and then sends whatever it holds by then.
"""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import streamlit as st

from viz_attn.errors import InputError
from viz_attn.ui import link
from viz_attn.ui.assets import component

T = TypeVar("T")
TYPING_PAUSE = 0.25  # seconds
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
    # The box takes our text only when it is an example or `origin` changes, so
    # it never undoes newer keystrokes.
    data = {"text": text, "origin": [state.get("replacements", 0), link.view().page]}
    BOX(
        key="text_box",
        data=data | {"example": state.get("typed") is None},
        on_edit_change=take_edit,
    )
    with st.container(key="hints"):
        if not link.fits(text):
            st.caption("This text is too long for the address bar, so a reload won't keep it.")
    return text


def set_text(text: str | None) -> None:
    """Replace what is in the box, from a callback. None brings back each page's example."""
    st.session_state["typed"] = text
    st.session_state["replacements"] = st.session_state.get("replacements", 0) + 1


def take_edit() -> None:
    if edit := st.session_state["text_box"].get("edit"):
        st.session_state["typed"], st.session_state["edit"] = edit["text"], edit["id"]
        if st.session_state.get("has_live_picture"):
            st.session_state["keystroke"] = True
            st.rerun("live_picture")


def live_picture(draw: Callable[[str], T], text: str) -> T:
    """Draw the page's main picture. A keystroke redraws only that, and the rest follows a pause.

    The session keeps `draw`, and all that it refers to, until its next run.
    """
    state, waiting, drawn = st.session_state, [text], list[T | InputError]()

    @st.fragment(key="live_picture")
    def picture() -> None:
        if waiting:  # in a run of the whole page
            try:
                drawn.append(draw(waiting.pop()))
            except InputError as error:  # raised inside a fragment, it would show as a crash
                drawn.append(error)
            return
        if state.pop("keystroke", False):
            with suppress(InputError):  # the whole page knows how to say it
                draw(state["typed"])
                with st.container(key="invisible_too"):
                    ANSWER(key="live_answer", data={"edit": state["edit"]})
                time.sleep(TYPING_PAUSE)  # the next keystroke ends this run
        st.rerun()

    picture()
    if isinstance(result := drawn.pop(), InputError):
        raise result
    state["has_live_picture"] = True
    return result


def answered() -> None:
    """Tell the box that the picture is drawn. Every run ends so; call it before slower extras."""
    if slot := st.session_state.pop("answer_slot", None):
        with slot:
            ANSWER(key="answer", data={"edit": st.session_state.get("edit")})


def prepare() -> None:
    """Begin a run: keep an invisible, fixed place for the answer."""
    st.session_state.update(has_live_picture=False, keystroke=False)
    st.session_state["answer_slot"] = st.container(key="invisible")
