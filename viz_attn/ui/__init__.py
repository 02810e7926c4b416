"""Widgets, state and links: the Streamlit side of the app."""
