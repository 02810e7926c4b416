"""What every page shares: navigation, style, the address bar and plain-spoken errors."""

import importlib
import logging
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import streamlit as st

from viz_attn.errors import InputError
from viz_attn.ui import export
from viz_attn.ui.classifiers import get_classifier

HERE = Path(__file__).parent


def run(pages: list[Any]) -> None:
    from viz_attn.ui import text_box  # components can register only once the server runs
    from viz_attn.ui.share import frame as share

    page = st.navigation(pages, position="hidden" if st.context.is_embedded else "top")
    st.set_page_config(f"{page.title} · viz-attn", (HERE / "icon.svg").read_text(), "wide")
    if not st.context.is_embedded:
        st.logo((HERE / "logo.svg").read_text())
    st.html(HERE / "shell.css")
    corner = share.begin(page.url_path)
    text_box.prepare()
    export.prepare()
    notices = st.container(key="notices")
    try:
        page.run()
    except InputError as error:
        st.container(border=True, key="message").text(str(error))
    export.finish()
    share.end(corner, notices, page.title)
    text_box.answered()


@asynccontextmanager
async def warm_up(app: Any) -> AsyncIterator[None]:
    """Load the first model while the server starts."""
    # Plotly uses pandas if it finds it in sys.modules, even when half imported by another thread.
    importlib.import_module("pandas")
    # It would warn that the thread belongs to no visitor.
    logging.getLogger("streamlit.runtime.scriptrunner_utils.script_run_context").disabled = True
    threading.Thread(target=load_first_model, daemon=True).start()
    yield


def load_first_model() -> None:
    get_classifier("english").check("This compiles what the first verdict needs.")
