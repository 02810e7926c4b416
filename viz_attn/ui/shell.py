"""What every page shares: navigation, style, the address bar and plain-spoken errors."""

from pathlib import Path
from typing import Any

import streamlit as st

from viz_attn.errors import InputError
from viz_attn.ui import export

HERE = Path(__file__).parent


def run(pages: list[Any]) -> None:
    from viz_attn.ui import post  # components can register only once the server runs
    from viz_attn.ui.share import frame as share

    page = st.navigation(pages, position="hidden" if st.context.is_embedded else "top")
    st.set_page_config(f"{page.title} · viz-attn", (HERE / "icon.svg").read_text(), "wide")
    if not st.context.is_embedded:
        st.logo((HERE / "logo.svg").read_text())
    st.html(HERE / "shell.css")
    post.receive(page.url_path, [each.url_path for each in pages])
    corner = share.begin()
    export.prepare()
    notices = st.container(key="notices")
    try:
        page.run()
    except InputError as error:
        st.container(border=True, key="message").text(str(error))
    export.finish()
    share.end(corner, notices, page.title)
