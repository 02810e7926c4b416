"""The scripts that draw heatmaps in a browser. Nothing in them knows of Streamlit."""

from collections.abc import Iterable
from pathlib import Path


def source(parts: Iterable[str], kind: str) -> str:
    return "\n".join(Path(__file__).with_name(f"{p}.{kind}").read_text("utf-8") for p in parts)
