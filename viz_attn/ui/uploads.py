"""The life of a dropped file: it is read once, its owner keeps what it needs, and it is freed."""

from collections.abc import Callable, Iterable
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, TypeVar

import streamlit as st
from streamlit.delta_generator import DeltaGenerator
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import UploadedFile

from viz_attn.errors import InputError
from viz_attn.settings import limit, switched_on
from viz_attn.ui import visits
from viz_attn.ui.escaping import plain

T = TypeVar("T")
WAYS_OUT = ContextVar[list[DeltaGenerator]]("ways out")  # places for a link, once the run knows it


@dataclass
class Zone:
    taken: int = 0  # a new number makes a new, empty widget
    ids: list[str] = field(default_factory=list)  # of the files that lie in it
    outcome: Any = None  # what was read from them, or an InputError

    def hold(self, ids: list[str], outcome: Any = None) -> None:
        """Free every other file, whose bytes Streamlit would keep until the visitor leaves."""
        if context := get_script_run_ctx():
            manager: Any = context.uploaded_file_mgr  # its protocol leaves this method out
            for id in set(self.ids) - set(ids):
                manager.remove_file(context.session_id, id)
        self.ids, self.outcome = ids, outcome


def zone(name: str) -> Zone:
    return st.session_state.setdefault(f"zone/{name}", Zone())


def show_problem(problem: InputError | str) -> None:
    error = InputError(problem) if isinstance(problem, str) else problem
    st.error(plain(f"{error.problem} {error.advice}".rstrip()), icon=":material/error:")
    if error.code:
        st.code(error.code, "python", wrap_lines=True)


def take_files(
    label: str,
    name: str,
    read: Callable[..., T],
    keep: Callable[[T], bool | None],
    **options: Any,
) -> None:
    """A place to drop files, with the `options` of `st.file_uploader`.

    `read(*files)` runs once for each drop. `keep` stores its result, and the page runs again with
    the place empty. If `keep` must ask something first, it returns False until it has its answer.
    An InputError from either is shown, and leaves whatever was open as it was.
    """
    if not switched_on("uploads"):
        st.caption("Uploads are switched off on this server.")
        return
    if is_on_another_site():
        with st.container(border=True):
            st.caption("Files can't be uploaded while this is embedded in another site.")
            WAYS_OUT.get().append(st.container())
        return
    place = zone(name)
    key = f"zone/{name}/{place.taken}"
    if visits.crowded() and not place.ids:
        st.caption("This server has no room for more uploads just now. Try again later.")
        return
    dropped = st.file_uploader(label, key=key, max_upload_size=limit("upload_mb"), **options)
    files = dropped if isinstance(dropped, list) else [dropped] if dropped else []
    if (ids := [file.file_id for file in files]) != place.ids:
        new = [file for file in files if file.file_id not in place.ids]
        # New files may complete those that were refused, or replace them.
        place.hold(ids, attempt(read, [files, new] if 0 < len(new) < len(files) else [files]))
    if not files:
        return
    if isinstance(place.outcome, InputError):
        return show_problem(place.outcome)
    try:
        if keep(place.outcome) is False:
            return
    except InputError as error:
        return show_problem(error)
    place.hold([])
    place.taken += 1
    st.rerun()


def is_on_another_site() -> bool:
    """There the browser withholds the cookie that Streamlit's uploads need, and they get a 403."""
    guarded = st.context.is_embedded and st.get_option("server.enableXsrfProtection")
    return bool(guarded) and "_streamlit_xsrf" not in st.context.cookies


def attempt(read: Callable[..., T], groups: Iterable[list[UploadedFile]]) -> T | InputError:
    """What the first readable group holds, or why none is."""
    problems, way_out = [], ("", "")
    for group in filter(None, groups):
        try:
            with st.spinner("Reading…"):
                return read(*group)
        except InputError as error:
            problems.append(error.problem)
            way_out = (error.advice, error.code) if error.code else way_out
    # A new one, with no traceback to hold the bytes.
    return InputError("\n\n".join(dict.fromkeys(problems)), *way_out)
