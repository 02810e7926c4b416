"""A line of text to copy. Streamlit's own button shows only on hover, which a phone lacks."""

from pathlib import Path

from viz_attn.ui.assets import component

FIELD = component(
    Path(__file__),
    '<label for="value"></label>'
    '<p><input id="value" readonly><button aria-live="polite"></button></p>',
)


def copy_field(label: str, value: str) -> None:
    FIELD(key=f"copy {label}", data={"label": label, "value": value})
