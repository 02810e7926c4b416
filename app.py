"""Start with `streamlit run app.py`."""

from pathlib import Path

import streamlit as st
from starlette.middleware import Middleware

from viz_attn.ui import live, shell, start, static, visits

PAGES = Path(__file__).resolve().parent / "pages"


def main() -> None:
    shell.run(
        [
            st.Page(PAGES / "classifier.py", title="Classifier", default=True),
            st.Page(PAGES / "heads.py", title="Heads"),
            st.Page(PAGES / "masks.py", title="Masks"),
            st.Page(PAGES / "positions.py", title="Positions"),
            st.Page(PAGES / "dataset.py", title="Dataset"),
            st.Page(PAGES / "model.py", title="Your model"),
        ]
    )


visits.choose_allocators()
# Unlike a plain script, an App serves deep links from the first visit, and loads models before it.
app = st.App(
    main,
    lifespan=start.warm_up,
    routes=[live.ROUTE],
    middleware=[Middleware(static.RememberedFiles)],
)
