"""Taking back what was stored. That needs its key, which only the sharer's browser was given."""

from pathlib import Path

import streamlit as st

from viz_attn.errors import InputError
from viz_attn.sharing.store import Gone, Store, id_of
from viz_attn.ui import link
from viz_attn.ui.assets import component
from viz_attn.ui.escaping import plain
from viz_attn.ui.share import storing
from viz_attn.ui.share.storing import sharing

LIST = component(Path(__file__), "<details hidden><summary></summary><ul></ul></details>")
MOST_KEYS = 8  # more than any one view needs


def show_list(visible: bool = True) -> None:
    """All that this browser has stored. It keeps the keys, so they outlast the session."""
    state = sharing()
    data = {"add": list(state.keys.values()), "drop": state.dropped}
    picked = LIST(key="stored_list", data=data | {"visible": visible}, on_key_change=lambda: None)
    if isinstance(key := picked.get("key"), str):
        ask([key])
        st.rerun()


def ask(keys: list[str]) -> None:
    sharing().update(withdrawing=tuple(dict.fromkeys(keys))[:MOST_KEYS], deleted=())


@st.dialog("Withdraw", on_dismiss=lambda: sharing().reset("withdrawing"))
def confirm() -> None:
    state = sharing()
    with st.container():
        try:
            if state.deleted:
                names = "".join(f"\n- {plain(name)}" for name in state.deleted)
                st.success(f"Withdrawn and deleted:\n{names}")
            else:
                choose(state.withdrawing)
        except InputError as error:
            st.error(plain(str(error)))
    show_list(visible=False)


def choose(keys: tuple[str, ...]) -> None:
    names = {key: name for key in keys if (name := name_of(key))}
    note_gone([key for key in keys if key not in names])
    if not names:
        st.markdown(
            "Nothing is stored under this link. Either it has been withdrawn already, or the link "
            "is incomplete."
        )
        return
    chosen = [
        key for key, name in names.items() if st.checkbox(plain(name), True, key=f"withdraw {key}")
    ]
    st.caption(
        "This deletes it from the server, and every link that uses it stops working. Whoever has "
        "it open, or has downloaded it, keeps that copy."
    )
    if st.button("Withdraw", type="primary", disabled=not chosen):
        for key in chosen:
            Store().withdraw(key)
        sharing().deleted = tuple(names[key] for key in chosen)
        note_gone(chosen)
        st.rerun()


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
    sharing().dropped = tuple({*sharing().dropped, *keys})
    storing.forget(link.current(), set(map(id_of, keys)))
