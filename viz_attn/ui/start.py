"""What the server does as it starts: it settles its limits, and loads models early."""

import asyncio
import logging
import sys
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from streamlit import config

from viz_attn.errors import InputError
from viz_attn.hub import offered
from viz_attn.loading import CLASSIFIERS
from viz_attn.settings import PUBLIC, check, limit, names_in, start_from, switched_on
from viz_attn.ui import visits
from viz_attn.ui.classifiers import bundled, fine_tuned
from viz_attn.ui.engine import wait_for_engine, wait_for_keras
from viz_attn.ui.transformers import loaded

# Importing TensorFlow stalls the server, so a browser that opens with it gets its page first.
HEAD_START = 3  # seconds
THIS_COMPUTER = {"localhost", "127.0.0.1", "::1", "[::1]"}


@asynccontextmanager
async def warm_up(app: Any) -> AsyncIterator[None]:
    # It would warn that the thread belongs to no visitor.
    logging.getLogger("streamlit.runtime.scriptrunner_utils.script_run_context").disabled = True
    settle_limits()
    housekeeping = asyncio.create_task(visits.keep_house())
    loader = threading.Timer(HEAD_START, preload)
    loader.name, loader.daemon = "preload", True
    loader.start()
    yield
    housekeeping.cancel()


def settle_limits() -> None:
    check()
    if is_public():  # of the transformers, it offers only those that its operator has preloaded
        preloaded = [name for name in names_in("preload") if name not in CLASSIFIERS]
        start_from(PUBLIC | {"transformers": ",".join(preloaded)})
    if not config.is_manually_set("server.maxUploadSize"):  # Streamlit's endpoint goes by this
        config.set_option(
            "server.maxUploadSize", limit("upload_mb") if switched_on("uploads") else 1
        )


def is_public() -> bool:
    """Whether it listens beyond this computer, or answers to another name, as behind a proxy."""
    hosts = config.get_option("server.allowedHosts") or ["*"]
    return not {config.get_option("server.address"), *hosts} <= THIS_COMPUTER


def preload() -> None:
    for name in names_in("preload", "english,tiny"):
        try:
            load(name)
        except InputError as error:
            print(f"viz-attn: {name} was not preloaded. {error}", file=sys.stderr)


def load(name: str) -> None:
    if name in CLASSIFIERS:
        wait_for_keras()
        classifier, _ = bundled(name)
        classifier.check("This compiles what the first verdict needs: 很好, 不好.")
        classifier.model.prepare_for_typing()
    else:
        from viz_attn.hub.download import plan

        wait_for_engine(folder := offered.folder_of(name) or plan(name).run())
        model = loaded().load(name, folder)
        model.attend("This compiles what the first map needs.")
        if model.task == "label":
            fine_tuned(name).check("This compiles what the first verdict needs.")
