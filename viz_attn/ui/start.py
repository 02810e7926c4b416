"""Loading models while the server starts, so that the first visitor need not wait for them."""

import logging
import sys
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from viz_attn.errors import InputError
from viz_attn.hub import offered
from viz_attn.loading import CLASSIFIERS
from viz_attn.settings import names_in
from viz_attn.ui.classifiers import bundled
from viz_attn.ui.engine import wait_for_keras
from viz_attn.ui.transformers import loaded

# Importing TensorFlow stalls the server, so a browser that opens with it gets its page first.
HEAD_START = 3  # seconds


@asynccontextmanager
async def warm_up(app: Any) -> AsyncIterator[None]:
    # It would warn that the thread belongs to no visitor.
    logging.getLogger("streamlit.runtime.scriptrunner_utils.script_run_context").disabled = True
    loader = threading.Timer(HEAD_START, preload)
    loader.daemon = True
    loader.start()
    yield


def preload() -> None:
    for name in names_in("preload", "english"):
        try:
            load(name)
        except InputError as error:
            print(f"viz-attn: {name} was not preloaded. {error}", file=sys.stderr)


def load(name: str) -> None:
    wait_for_keras()
    if name in CLASSIFIERS:
        classifier, _ = bundled(name)
        classifier.check("This compiles what the first verdict needs: 很好, 不好.")
    else:
        from viz_attn.hub.download import plan

        loaded().load(name, offered.folder_of(name) or plan(name).run())
