"""Taking back what was stored. That needs its key, which only the sharer's browser was given."""

from pathlib import Path

import streamlit as st

from viz_attn.errors import InputError
from viz_attn.sharing.store import Gone, Store, id_of
from viz_attn.ui import link
from viz_attn.ui.assets import component
from viz_attn.ui.plain import plain
from viz_attn.ui.share import storing

LIST = component(Path(__file__), "<details hidden><summary></summary><ul></ul></details>")
MOST_KEYS = 8  # more than any one view needs


def show_list(visible: bool = True) -> None:
    """All that this browser has stored. It keeps the keys, so they outlast the session."""
    state = st.session_state
    data = {"add": list(storing.own_keys().values()), "drop": state.get("withdrawn", [])}
    picked = LIST(key="stored_list", data=data | {"visible": visible}, on_key_change=lambda: None)
    if isinstance(key := picked.get("key"), str):
        ask([key])
        st.rerun()


def ask(keys: list[str]) -> None:
    st.session_state["withdrawing"] = list(dict.fromkeys(keys))[:MOST_KEYS]


def close() -> None:
    st.session_state["withdrawing"] = None


@st.dialog("Withdraw", on_dismiss=close)
def confirm() -> None:
    keys = st.session_state["withdrawing"]
    try:
        names = {key: name for key in keys if (name := name_of(key))}
        note_gone([key for key in keys if key not in names])
        if names:
            choose(names)
        else:
            st.markdown(
                "Nothing is stored under this link now. Either it has been withdrawn, or the link "
                "is incomplete."
            )
    except InputError as error:
        st.error(plain(str(error)))
    show_list(visible=False)


def choose(names: dict[str, str]) -> None:
    with (place := st.empty()).container():
        chosen = [key for key, name in names.items() if st.checkbox(plain(name), True, key=key)]
        st.caption(
            "This deletes it from the server, and every link that uses it stops working. Whoever "
            "has it open, or has downloaded it, keeps that copy."
        )
        pressed = st.button("Withdraw", type="primary", disabled=not chosen)
    if pressed:
        for key in chosen:
            Store().withdraw(key)
        note_gone(chosen)
        place.success(
            "Withdrawn and deleted:\n" + "".join(f"\n- {plain(names[k])}" for k in chosen)
        )


def name_of(key: str) -> str | None:
    store, id = Store(), id_of(key)
    try:
        return storing.named(store.describe(id))
    except Gone:
        return None
    except InputError:
        if store.has(id):
            return "An item that this server can't read"
        raise


def note_gone(keys: list[str]) -> None:
    state = st.session_state
    state["withdrawn"] = list(dict.fromkeys([*state.get("withdrawn", []), *keys]))
    storing.forget(link.view(), set(map(id_of, keys)))
