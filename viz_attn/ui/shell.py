"""What every page shares: navigation, its purpose, style, the address and plain-spoken errors."""

from pathlib import Path
from typing import Any

import streamlit as st

from viz_attn.errors import InputError
from viz_attn.ui import export

HERE = Path(__file__).parent
# By path: what each page answers, for someone who has never met a model.
PURPOSES = {
    "": "**Which words decided the answer?** A model is a program that learned from examples."
    " Its attention is how much weight it gives each word.",
    "heads": "**Where does each word look?** A language model guesses words by looking at others:"
    " that is attention. A head is one part that does the looking.",
    "masks": "**Which words may see which?** A model reads a word by looking at others: that is"
    " attention. A mask hides some, so that a model guessing the next word can't peek.",
    "positions": "**How does a model know word order?** It marks each word with numbers for its"
    " place. Each name below is one way, a position encoding.",
    "dataset": "**Where does the model go wrong?** It judges a whole table of texts whose right"
    " answers, their labels, are known.",
    "model": "**What does your own model look at?** Upload one, or train one here: it learns from"
    " a table of texts and their right answers.",
}


def run(pages: list[Any]) -> None:
    from viz_attn.ui import post  # components can register only once the server runs
    from viz_attn.ui.share import frame as share
    from viz_attn.ui.tour import bar, guide

    page = st.navigation(pages, position="hidden" if st.context.is_embedded else "top")
    st.set_page_config(f"{page.title} · viz-attn", (HERE / "icon.svg").read_text(), "wide")
    if not st.context.is_embedded:
        st.logo((HERE / "logo.svg").read_text())
    st.html(HERE / "shell.css")
    post.receive(page.url_path, [each.url_path for each in pages])
    tour = guide.follow(page.url_path, {each.url_path: each for each in pages})
    corner = share.begin()
    export.prepare()
    if tour.on:
        bar.show_step(tour)
    elif not st.context.is_embedded:
        with st.container(horizontal=True, vertical_alignment="center", key="purpose"):
            st.markdown(PURPOSES[page.url_path], width="stretch")
            bar.invite(tour)
    notices = st.container(key="notices")
    try:
        page.run()
    except InputError as error:
        st.container(border=True, key="message").text(str(error))
    export.finish()
    share.end(corner, notices, page.title)
