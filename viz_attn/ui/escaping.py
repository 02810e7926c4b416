"""Users' text, kept as text where Streamlit would read it as Markdown."""

import re


def plain(text: str) -> str:
    """Markdown that shows exactly this text, with no images, links, emoji codes or formulas."""
    # Links, :codes: and arrows are found after escapes are read: a word joiner breaks them up.
    breaks = r"(?<=[:@])(?=\S)|(?<=www)(?=\.)|(?<!\S)(?=[-<>~][-=>]+(?!\S))"
    broken = re.sub(breaks, "\u2060", text, flags=re.IGNORECASE)
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", broken)
