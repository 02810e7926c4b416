"""The least that a Streamlit app can do with an upload."""

import streamlit as st

st.text(f"{len(st.file_uploader('Files', accept_multiple_files=True))} arrived")
