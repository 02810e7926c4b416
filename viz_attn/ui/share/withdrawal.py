"""Taking back what was stored. That needs its key, which only the sharer's browser was given."""

from collections.abc import Collection, Sequence
from pathlib import Path

import streamlit as st

from viz_attn.errors import InputError
from viz_attn.sharing.store import Store, id_of
from viz_attn.sharing.withdrawing import Part, parts_of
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
    report = LIST(key="stored_list", data=data | {"visible": visible}, on_key_change=lambda: None)
    if picked := report.get("key"):
        ask([picked["key"]], picked["all"])
        st.rerun()


def ask(keys: Sequence[str], listed: Sequence[str] = ()) -> None:
    asked = tuple(dict.fromkeys(keys))[:MOST_KEYS]
    sharing().update(withdrawing=asked, listed=tuple(listed), parts=None, deleted=())


@st.dialog("Withdraw", on_dismiss=lambda: sharing().reset("withdrawing"))
def confirm() -> None:
    state = sharing()
    with st.container():
        try:
            if state.parts is None:
                own = (key for key, _ in state.keys.values())
                state.parts = parts_of(state.withdrawing, [*state.listed, *own])
            if state.deleted:
                st.success(f"Withdrawn and deleted:{bullets(state.deleted)}")
                show_staying([part for part in state.parts if part not in state.deleted])
            elif state.parts:
                choose(state.parts)
            else:
                show_nothing()
        except InputError as error:
            st.error(plain(str(error)))
    show_list(visible=False)


def choose(parts: list[Part]) -> None:
    chosen = {part.key: part for part in parts if part.key and ticked(part)}
    st.caption(
        "What is ticked will be deleted from the server, and links that need it will stop working. "
        "Whoever has it open, or has downloaded it, keeps that copy."
    )
    show_staying([part for part in parts if part.key not in chosen])
    if st.button("Withdraw", type="primary", disabled=not chosen):
        for key in reversed(chosen):  # the view last: if the store fails, it still names the rest
            Store().withdraw(key)
        sharing().deleted = tuple(chosen.values())
        drop(chosen)
        st.rerun()


def ticked(part: Part) -> bool:
    note = " :gray[Another stored view uses it.]" * part.needed
    return st.checkbox(plain(part.name) + note, not part.needed, key=f"withdraw {part.key}")


def show_staying(parts: list[Part]) -> None:
    if parts:
        st.markdown(f"This stays, and whoever was given a link can still open it:{bullets(parts)}")
    if any(not part.key for part in parts):
        st.caption("Only the browser or the private link that stored a thing can withdraw it.")


def show_nothing() -> None:
    """A key is dropped only on request, as a store that has lost its disk may get it back."""
    st.markdown(
        "Nothing is stored under this link. Either it has been withdrawn already, or the link "
        "is incomplete."
    )
    if sharing().listed and st.button("Take it off this browser's list"):
        drop(sharing().withdrawing)
        sharing().reset("withdrawing")
        st.rerun()


def drop(keys: Collection[str]) -> None:
    sharing().dropped += tuple(keys)
    storing.forget(link.current(), set(map(id_of, keys)))


def bullets(parts: Sequence[Part]) -> str:
    return "".join(f"\n- {plain(part.name)}" for part in parts)
