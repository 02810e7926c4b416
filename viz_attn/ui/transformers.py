"""Choosing a transformer, and downloading it. Nothing is requested until a visitor clicks."""

import threading
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

import streamlit as st

from viz_attn.errors import InputError
from viz_attn.hub import offered
from viz_attn.models.transformer import Transformer
from viz_attn.sharing import fingerprint
from viz_attn.ui import link
from viz_attn.ui.engine import ON_ITS_WAY, wait_for_keras
from viz_attn.ui.escaping import plain

if TYPE_CHECKING:
    from viz_attn.hub.download import Download

HELP = "tiny is bundled. The others come from Hugging Face when you ask. You can also type an id."


def transformer_picker(default: str = "tiny") -> str:
    """The name of the chosen transformer. Picking it loads nothing."""
    key = link.bind("model", default, offered.allowed, key="transformer")
    name = st.selectbox(
        "Model",
        list(dict.fromkeys([*offered.offered(), st.session_state[key]])),
        key=key,
        help=HELP,
        on_change=check_typed_name,
        accept_new_options=True,
        width=340,
    )
    return name or default


def check_typed_name() -> None:
    state = st.session_state
    name = state["transformer"] = (state["transformer"] or "tiny").strip()
    if not offered.allowed(name):
        state["refused_transformer"], state["transformer"] = name, link.view().kept["transformer"]


@st.cache_resource(show_spinner=False)
def loaded() -> offered.Shelf:
    return offered.Shelf()


def get_transformer(name: str) -> Transformer | None:
    """The model, or None while it is not on disk: then its download is offered here instead."""
    with st.container(key="loading"):
        if refused := st.session_state.pop("refused_transformer", None):
            st.warning(plain(offered.refusal(refused)))
        if model := loaded().get(name):
            return stamped(model)
        if (folder := offered.folder_of(name)) is None:
            offer(name)
            return None
        st.empty()  # clears the finished download, which would stay until the end of this run
        wait_for_keras()
        with st.spinner(ON_ITS_WAY):
            return stamped(loaded().load(name, folder))


def stamped(model: Transformer) -> Transformer:
    link.stamp(model.name, fingerprint_of(model.name))
    return model


@st.cache_resource(show_spinner=False)
def fingerprint_of(name: str) -> str:
    folder = offered.folder_of(name)
    return fingerprint.of_folder(folder) if folder else ""


class Stopped(Exception):
    pass


class Job(threading.Thread):
    """A download, which goes on while its visitor types or reads another page."""

    def __init__(self, model: str, download: "Download | None") -> None:
        super().__init__(daemon=True)
        self.model, self.download = model, download
        self.done, self.stopping, self.problem = 0, False, ""

    def run(self) -> None:
        from viz_attn.hub.download import plan

        try:
            with suppress(Stopped):
                self.download = self.download or plan(self.model)
                self.download.run(self.count)
        except InputError as error:
            self.problem = str(error)

    def count(self, done: int) -> None:
        self.done = done
        if self.stopping:
            raise Stopped

    def stop(self) -> None:
        self.stopping = True


def offer(name: str) -> None:
    jobs: dict[str, Job] = st.session_state.setdefault("downloads", {})
    job = jobs.get(name)

    def start() -> None:
        if name not in jobs or not jobs[name].is_alive():
            jobs[name] = Job(name, job.download if job else None)
            jobs[name].start()

    with st.container(border=True):
        if job and job.is_alive():
            show_progress(job)
            return
        st.text(job.problem if job and job.problem else f"{name} isn't on this computer yet.")
        mb = job.download.size / 1e6 if job and job.download else offered.SUGGESTED_MB.get(name)
        with st.container(horizontal=True):
            if mb is None:
                action("Look it up on Hugging Face", lambda: look_up(name, jobs))
            else:
                action(f"Download {max(mb, 1):,.0f} MB", start)
            st.button(
                "Use tiny instead", on_click=lambda: st.session_state.update(transformer="tiny")
            )


def action(label: str, on_click: Callable[[], None]) -> None:
    st.button(label, type="primary", icon=":material/download:", on_click=on_click)


def look_up(name: str, jobs: dict[str, Job]) -> None:
    """Learn a download's size, without starting it."""
    from viz_attn.hub.download import plan

    job = jobs[name] = Job(name, None)
    try:
        job.download = plan(name)
    except InputError as error:
        job.problem = str(error)


@st.fragment(run_every=0.5)
def show_progress(job: Job) -> None:
    if not job.is_alive():
        st.rerun()
    size = job.download.size if job.download else 0
    amount = f"{job.done / 1e6:,.0f} of {max(size / 1e6, 1):,.0f} MB" if size else "connecting…"
    st.progress(min(job.done / (size or 1), 1), f"Downloading {plain(job.model)}: {amount}")
    st.button("Stop", on_click=job.stop, disabled=job.stopping)
