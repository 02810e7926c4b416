"""The app, served by the program that holds a model. Streamlit is imported only then."""

import atexit
import runpy
import sys
import threading
import time
import tomllib
import webbrowser
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any

from viz_attn.errors import InputError
from viz_attn.explain.classifier import Classifier
from viz_attn.models.transformer import Transformer
from viz_attn.settings import APP, start_from


@dataclass(frozen=True)
class Own:
    title: str
    classifier: Classifier


LAUNCHED: dict[str, Own] = {}  # by their names in a link; every visitor is offered them
BARE: dict[str, tuple[str, Transformer]] = {}  # the same, of transformers, with their titles


def launch(
    model: Classifier | Transformer,
    title: str = "Your model",
    *,
    wait: bool | None = None,
    browse: bool = True,
) -> str:
    """Open the app on this computer, with this model in its menus, and return its address.

    A script waits here until Ctrl-C. A notebook goes on, and a second call adds another model.
    """
    if not isinstance(model, Classifier | Transformer):
        raise InputError(
            f"launch takes what load_classifier or load_transformer gives, not a "
            f"{type(model).__name__}: launch(load_classifier(model, tokenizer=tokenizer))"
        )
    titles = [*(own.title for own in LAUNCHED.values()), *(known for known, _ in BARE.values())]
    number = len(titles) + 1
    name, title = f"launched-{number}", f"{title} {number}" if title in titles else title
    if isinstance(model, Classifier):
        LAUNCHED[name], page = Own(title, model), ""
    else:
        BARE[name], page = (title, model), "heads"
    if "tensorflow" not in sys.modules:  # nor will it be, until a visitor picks a model of ours
        start_from({"preload": ""})
    thread, port = server()
    print(f"{title} is at {(address := f'http://localhost:{port}/{page}?model={name}')}")
    if browse:
        webbrowser.open(address)
    if not hasattr(sys, "ps1") if wait is None else wait:  # only a prompt or a notebook sets it
        with suppress(KeyboardInterrupt):
            thread.join()
    return address


@cache
def server() -> tuple[threading.Thread, int]:
    """A process can hold only one. It takes the first free port from 8501."""
    import streamlit as st

    config = dict(flattened(tomllib.loads((APP / ".streamlit/config.toml").read_text("utf-8"))))
    config |= {"server.headless": True, "logger.hideWelcomeMessage": True}
    app = runpy.run_path(str(APP / "app.py"))["app"]
    thread = threading.Thread(target=app.run, kwargs={"config": config}, daemon=True)
    thread.start()
    while not st.runtime.exists():
        if not thread.is_alive():
            raise InputError("The app didn't start. Is the port in STREAMLIT_SERVER_PORT free?")
        time.sleep(0.05)
    atexit.register(wind_down, st.runtime.get_instance())
    return thread, st.get_option("server.port")


def wind_down(runtime: Any) -> None:
    """Python aborts if it ends while a page or the preloading is inside TensorFlow."""
    runtime.stop()
    for thread in threading.enumerate():
        if thread.name.startswith(("ScriptRunner", "preload")):
            thread.join(30)


def flattened(table: dict[str, Any], above: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from flattened(value, f"{above}{key}.")
        else:
            yield above + key, value
