"""The text box. It starts one run of the page at a time.

Streamlit cancels a run when the next begins, so sending every key at once would freeze the picture
until typing stops. The box waits for `answered` and then sends whatever it holds by then. Where a
picture follows the keys by itself (see live.py), it also waits for a pause.
"""

from pathlib import Path
from typing import Any

import streamlit as st

from viz_attn.text.tokens import Text, as_one
from viz_attn.ui import link, live, post
from viz_attn.ui.assets import component
from viz_attn.ui.view import visitor

BOX = component(
    Path(__file__),
    '<div class="boxes"><div><label for="text">Text</label><textarea id="text" rows="1" dir="auto"'
    ' spellcheck="false" placeholder="Type or paste a text"></textarea></div></div>',
)
# In a link, these hold only for its own text.
PLACES = ("second", "target", "struck", "pin", "zoom", "query", "key")


def text_box(example: str) -> str:
    """The visitor's text, which follows them from page to page. Until they type, the example."""
    return as_one(text_boxes(example, pairs=False))


def text_boxes(example: str, pairs: bool) -> Text:
    """With `pairs` there is a second box, and whatever is typed there makes the text a pair."""
    who, address = visitor(), link.current()
    linked = address.unread.pop("text", None)
    if who.text is not None:
        address.refused.pop("text", None)
        for name in PLACES if linked not in (None, who.text) else ():
            address.unread.pop(name, None)
    elif linked != example:
        who.text = linked
    text = address.values["text"] = example if who.text is None else who.text
    second = link.settle(who, "second") if pairs else None
    data = {"text": text, "second": second, "own": who.text is not None, "aside": who.aside}
    BOX(key="text_box", data=data | live.stamp())
    with st.container(key="hints"):
        if not (link.keeps("text", text) and link.keeps("second", second or "")):
            st.caption("This text is too long for the address bar. Share can put it in a link.")
    return paired(text, second)


def paired(text: str, second: str | None) -> Text:
    return (text, second) if second and second.strip() and text.strip() else text


def asked_text(question: dict[str, Any]) -> Text:
    """What the boxes held when a picture asked on the direct line."""
    return paired(question.get("text", ""), question.get("second"))


def answered() -> None:
    """Tell the box that the picture is drawn. Every run ends so; call it before slower extras."""
    post.send("answer")
