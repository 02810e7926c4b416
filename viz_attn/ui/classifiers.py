"""The classifiers that a visitor can choose from: the bundled ones, and their own."""

from dataclasses import dataclass

import streamlit as st

from viz_attn.explain.classifier import Classifier
from viz_attn.loading import load_classifier
from viz_attn.sharing import fingerprint
from viz_attn.sharing.store import ID
from viz_attn.ui import link
from viz_attn.ui.engine import ON_ITS_WAY, wait_for_keras
from viz_attn.ui.share import things

TITLES = {
    "english": "English reviews",
    "english-raffel": "English, with the classic faults",
    "chinese": "中文 reviews",
}
OWN_NAMES = ("yours", "trained", "previous")


@dataclass(frozen=True)
class Own:
    title: str
    classifier: Classifier


def own() -> dict[str, Own]:
    """This visitor's models, by name. They live in the session, out of others' reach."""
    return st.session_state.setdefault("own_classifiers", {})


def add_classifier(name: str, model: Own) -> None:
    """Offer a visitor's model on every page, in place of any of that name, and choose it."""
    own()[name] = model
    choose(name)


def choose(name: str) -> None:
    st.session_state["classifier"] = link.view().kept["classifier"] = name


def titles() -> dict[str, str]:
    return TITLES | {name: model.title for name, model in own().items()}


def classifier_picker() -> str:
    """The name of the chosen classifier. Picking it loads nothing."""
    key, names = bind_classifier("model", "english", "classifier"), titles()
    return st.selectbox("Model", names, format_func=names.__getitem__, key=key, width=280)


def bind_classifier(name: str, default: str, key: str) -> str:
    """As `link.bind`. A visitor's own model goes by its id in the store, once it has one."""
    unread = link.view().unread
    written = unread.get(name, "")
    anothers = written not in own() and (written in OWN_NAMES or ID.fullmatch(written))
    if anothers and (thing := things.receive(name, "classifier")):
        unread[name] = adopt(thing)
    link.bind(name, default, titles(), key)
    if model := own().get(st.session_state[key]):
        link.carry(name, link.Thing("classifier", model.title, model.classifier))
    return key


def adopt(thing: link.Thing) -> str:
    """Offer a shared model on every page, and return its name there."""
    known = (name for name, model in list(own().items()) if model.classifier is thing.value)
    name = next(known, link.view().ids[thing.value])
    own().setdefault(name, Own(thing.title, thing.value))
    return name


def get_classifier(name: str) -> Classifier:
    if name in own():
        return own()[name].classifier
    wait_for_keras()
    classifier, weights = bundled(name)
    link.stamp(name, weights)
    return classifier


@st.cache_resource(show_spinner=ON_ITS_WAY)
def bundled(name: str) -> tuple[Classifier, str]:
    """With the fingerprint of its weights."""
    classifier = load_classifier(name)
    classifier.explain("good 好")  # traces its functions, so that no visitor waits for that
    return classifier, fingerprint.of_classifier(classifier)
