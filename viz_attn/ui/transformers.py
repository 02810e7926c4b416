"""Choosing a transformer, and downloading it. Nothing is requested until a visitor clicks."""

from functools import partial
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

import streamlit as st

from viz_attn.errors import InputError
from viz_attn.hub import offered
from viz_attn.hub.held import HeldModels
from viz_attn.models.transformer import Transformer
from viz_attn.sharing import fingerprint
from viz_attn.ui import link
from viz_attn.ui.engine import ON_ITS_WAY, wait_for_keras
from viz_attn.ui.escaping import plain
from viz_attn.ui.jobs import Job, watch

if TYPE_CHECKING:
    from viz_attn.hub.download import Download

HELP = "tiny is bundled. The others come from Hugging Face when you ask. You can also type an id."
# A download is for every visitor, so it belongs to no session, and a reload finds it again.
DOWNLOADS: WeakValueDictionary[str, Job] = WeakValueDictionary()
SIZES_MB: dict[str, float] = dict(offered.SUGGESTED_MB)  # and those that were looked up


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
def loaded() -> HeldModels:
    return HeldModels()


def model_named(name: str) -> Transformer:
    """One that a page has shown, for use outside a run. It may have had to make room since."""
    if model := loaded().get(name):
        return model
    if folder := offered.folder_of(name):
        return loaded().load(name, folder)
    raise InputError(f"{name} is no longer on this computer.")


def get_transformer(name: str) -> Transformer | None:
    """The model, or None while it is not on disk: then its download is offered here instead."""
    with st.container(key="loading"):
        if refused := st.session_state.pop("refused_transformer", None):
            st.warning(plain(offered.refusal(refused)))
        if model := loaded().get(name):
            return stamped(model)
        if (job := DOWNLOADS.get(name)) and job.is_alive():
            tried()[name] = job
            with st.container(border=True):
                watch(job)
            return None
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


def tried() -> dict[str, Job]:
    """This visitor's latest attempt at each model, which may have a problem to tell."""
    return st.session_state.setdefault("downloads", {})


def offer(name: str) -> None:
    def start() -> None:
        if not ((job := DOWNLOADS.get(name)) and job.is_alive()):
            status = f"Downloading {name}: connecting…"
            job = DOWNLOADS[name] = Job("The download", partial(fetch, name), status)
            job.start()
        tried()[name] = job

    def look_up() -> None:
        tried()[name] = job = Job("Looking it up", lambda _: plan_of(name))
        job.run()

    with st.container(border=True):
        job = tried().get(name)
        st.text(job.problem if job and job.problem else f"{name} isn't on this computer yet.")
        mb = SIZES_MB.get(name)
        with st.container(horizontal=True):
            st.button(
                "Look it up on Hugging Face" if mb is None else f"Download {max(mb, 1):,.0f} MB",
                type="primary",
                icon=":material/download:",
                on_click=look_up if mb is None else start,
            )
            st.button(
                "Use tiny instead", on_click=lambda: st.session_state.update(transformer="tiny")
            )


def plan_of(name: str) -> "Download":
    from viz_attn.hub.download import plan

    download = plan(name)
    SIZES_MB[name] = download.size / 1e6
    return download


def fetch(name: str, job: Job) -> None:
    download = plan_of(name)
    status = f"Downloading {name}: {{:,.0f}} of {max(download.size / 1e6, 1):,.0f} MB"
    download.run(lambda done: job.report(done / download.size, status.format(done / 1e6)))
