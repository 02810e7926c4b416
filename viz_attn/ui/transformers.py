"""Choosing a transformer, and downloading it. Nothing is requested until a visitor clicks."""

from collections.abc import Callable, Iterable
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any, cast
from weakref import WeakValueDictionary

import streamlit as st

from viz_attn.errors import InputError
from viz_attn.explain.classifier import Classifier
from viz_attn.hub import foreign, offered
from viz_attn.hub.held import HeldModels
from viz_attn.hub.names import SST2, SUGGESTED_MB, T5
from viz_attn.models.fine_tuned import FineTuned
from viz_attn.models.transformer import Transformer
from viz_attn.sharing import fingerprint
from viz_attn.ui import link
from viz_attn.ui.engine import ON_ITS_WAY, wait_for_engine
from viz_attn.ui.jobs import Job, watch
from viz_attn.ui.launch import BARE
from viz_attn.ui.menu import own_titles, pick_model, unbundled
from viz_attn.ui.view import View, view_of, visitor

if TYPE_CHECKING:
    from viz_attn.hub.download import Download

TITLES = {SST2: "DistilBERT SST-2"}
# A download is for every visitor, so it belongs to no session, and a reload finds it again.
DOWNLOADS: WeakValueDictionary[str, Job] = WeakValueDictionary()
SIZES_MB: dict[str, float] = dict(SUGGESTED_MB)  # and those that were looked up
IN_USE = ContextVar[Transformer | None]("in use", default=None)  # ends with its run, job or reply


@dataclass
class Fetched(View):
    tried: dict[str, Job] = field(default_factory=dict)  # the latest attempt at each download
    opened: dict[str, None] = field(default_factory=dict)


def opened() -> list[str]:
    """The ids that this visitor has used. Those that they typed stay in their menus."""
    return list(view_of(Fetched).opened)


def titled(names: Iterable[str]) -> dict[str, str]:
    return {name: TITLES.get(name, name) for name in names}


def transformer_picker(maps_will_do: bool = False) -> str:
    """The name of the chosen transformer. Picking it loads nothing."""

    def usable(classifier: Classifier) -> bool:
        model = classifier.model
        return model.self_attention if maps_will_do else isinstance(model, FineTuned)

    def titles() -> dict[str, str]:
        launched = {name: title for name, (title, _) in BARE.items()}
        return titled([*offered.offered(), *opened()]) | own_titles(usable) | launched

    return pick_model(visitor(), "transformer", "Model", titles)


@st.cache_resource(show_spinner=False)
def loaded() -> HeldModels:
    return HeldModels()


@dataclass(frozen=True)
class Borrowed:
    """Stands for one of the server's transformers, so that no session keeps that in memory.

    If the model has had to make room, the next use reads it again.
    """

    name: str

    def __getattr__(self, attribute: str) -> Any:
        if attribute.startswith("__"):
            raise AttributeError(attribute)
        if getattr(IN_USE.get(), "name", None) != self.name:
            IN_USE.set(None)  # or the last one could not make room
            IN_USE.set(loaded().get(self.name) or self.reloaded())
        return getattr(IN_USE.get(), attribute)

    def reloaded(self) -> Transformer:
        if folder := offered.folder_of(self.name):
            return loaded().load(self.name, folder)
        raise InputError(f"{self.name} is no longer on this computer.")


def borrowed(name: str) -> Transformer:
    return cast("Transformer", Borrowed(name))


def get_transformer(name: str) -> Transformer | None:
    """The model, or None while it is not on disk: then its download is offered here instead."""
    if name in BARE:
        return BARE[name][1]
    if (own := unbundled().get(name)) and isinstance(own.classifier.model, FineTuned):
        return own.classifier.model.transformer
    return borrowed(name) if fetched(name, visitor(), "transformer", "tiny") else None


def fetched(name: str, view: View, field: str, bundled: str) -> bool:
    """Whether the model that this field names is loaded. If not, its download is shown."""
    with st.container(key=f"waiting_for_{field}"):
        if not loaded().get(name):
            if (job := DOWNLOADS.get(name)) and job.is_alive():
                view_of(Fetched).tried[name] = job
                with st.container(border=True):
                    watch(job)
                return False
            if (folder := offered.folder_of(name)) is None:
                if name == T5 and (problem := foreign.missing()):  # which spares the offer
                    raise InputError(problem)
                offer(name, bundled, partial(setattr, view, field, bundled))
                return False
            st.empty()  # clears the finished download, which would stay until the end of this run
            wait_for_engine(folder)
            with st.spinner(ON_ITS_WAY):
                loaded().load(name, folder)
    view_of(Fetched).opened[name] = None
    link.stamp(name, fingerprint_of(name))
    return True


@st.cache_resource(show_spinner=False)
def fingerprint_of(name: str) -> str:
    folder = offered.folder_of(name)
    return fingerprint.of_folder(folder) if folder else ""


def offer(name: str, bundled: str, go_back: Callable[[], None]) -> None:
    def start() -> None:
        if not ((job := DOWNLOADS.get(name)) and job.is_alive()):
            status = f"Downloading {name}: connecting…"
            job = DOWNLOADS[name] = Job("The download", partial(fetch, name), status)
            job.start()
        view_of(Fetched).tried[name] = job

    def look_up() -> None:
        view_of(Fetched).tried[name] = job = Job("Looking it up", lambda _: plan_of(name))
        job.run()

    with st.container(border=True):
        job = view_of(Fetched).tried.get(name)
        st.text(job.problem if job and job.problem else f"{name} isn't on this computer yet.")
        mb = SIZES_MB.get(name)
        with st.container(horizontal=True):
            st.button(
                "Look it up on Hugging Face" if mb is None else f"Download {max(mb, 1):,.0f} MB",
                type="primary",
                icon=":material/download:",
                on_click=look_up if mb is None else start,
            )
            st.button(f"Use {bundled} instead", on_click=go_back)


def plan_of(name: str) -> "Download":
    from viz_attn.hub.download import plan

    download = plan(name)
    SIZES_MB[name] = download.size / 1e6
    return download


def fetch(name: str, job: Job) -> None:
    download = plan_of(name)
    status = f"Downloading {name}: {{:,.0f}} of {max(download.size / 1e6, 1):,.0f} MB"
    download.run(lambda done: job.report(done / download.size, status.format(done / 1e6)))
