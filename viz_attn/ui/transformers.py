"""Choosing a transformer, and downloading it. Nothing is requested until a visitor clicks."""

from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

import streamlit as st

from viz_attn.errors import InputError
from viz_attn.hub import offered
from viz_attn.hub.held import HeldModels
from viz_attn.models.transformer import Transformer
from viz_attn.sharing import fingerprint
from viz_attn.ui import link, widgets
from viz_attn.ui.engine import ON_ITS_WAY, wait_for_keras
from viz_attn.ui.escaping import plain
from viz_attn.ui.jobs import Job, watch
from viz_attn.ui.view import View, view_of, visitor

if TYPE_CHECKING:
    from viz_attn.hub.download import Download

HELP = "tiny is bundled. The others come from Hugging Face when you ask. You can also type an id."
# A download is for every visitor, so it belongs to no session, and a reload finds it again.
DOWNLOADS: WeakValueDictionary[str, Job] = WeakValueDictionary()
SIZES_MB: dict[str, float] = dict(offered.SUGGESTED_MB)  # and those that were looked up


@dataclass
class Picker(View):
    allowed: str = "tiny"  # the last name that was
    refused: str = ""
    tried: dict[str, Job] = field(default_factory=dict)  # the latest attempt at each download


def transformer_picker() -> str:
    """The name of the chosen transformer. Picking it loads nothing."""
    who, picker = visitor(), view_of(Picker)
    if who.has("transformer"):  # perhaps just typed
        typed = who.transformer.strip()
        picker.refused = "" if offered.allowed(typed) else typed
        who.transformer = typed if offered.allowed(typed) else picker.allowed
    picker.allowed = link.settle(who, "transformer", offered.allowed)
    names = dict.fromkeys([*offered.offered(), who.transformer]).keys()
    return widgets.select(
        who, "transformer", "Model", names, help=HELP, accept_new_options=True, width=340
    )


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
        if refused := view_of(Picker).refused:
            st.warning(plain(offered.refusal(refused)))
        if model := loaded().get(name):
            return stamped(model)
        if (job := DOWNLOADS.get(name)) and job.is_alive():
            view_of(Picker).tried[name] = job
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


def offer(name: str) -> None:
    def start() -> None:
        if not ((job := DOWNLOADS.get(name)) and job.is_alive()):
            status = f"Downloading {name}: connecting…"
            job = DOWNLOADS[name] = Job("The download", partial(fetch, name), status)
            job.start()
        view_of(Picker).tried[name] = job

    def look_up() -> None:
        view_of(Picker).tried[name] = job = Job("Looking it up", lambda _: plan_of(name))
        job.run()

    with st.container(border=True):
        job = view_of(Picker).tried.get(name)
        st.text(job.problem if job and job.problem else f"{name} isn't on this computer yet.")
        mb = SIZES_MB.get(name)
        with st.container(horizontal=True):
            st.button(
                "Look it up on Hugging Face" if mb is None else f"Download {max(mb, 1):,.0f} MB",
                type="primary",
                icon=":material/download:",
                on_click=look_up if mb is None else start,
            )
            st.button("Use tiny instead", on_click=lambda: visitor().update(transformer="tiny"))


def plan_of(name: str) -> "Download":
    from viz_attn.hub.download import plan

    download = plan(name)
    SIZES_MB[name] = download.size / 1e6
    return download


def fetch(name: str, job: Job) -> None:
    download = plan_of(name)
    status = f"Downloading {name}: {{:,.0f}} of {max(download.size / 1e6, 1):,.0f} MB"
    download.run(lambda done: job.report(done / download.size, status.format(done / 1e6)))
