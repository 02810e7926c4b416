"""How to read the picture, for someone who has never seen one."""

from pathlib import Path

from viz_attn.results.maps import AttentionMaps

LAYOUT = Path(__file__).with_suffix(".css")
ROWS = "A row of a map shows how one **token**, a word or a piece of one, shares out its attention"


def guide(maps: AttentionMaps) -> str:
    sentence = f"{ROWS}: as **weights** that add up to 1."
    return sentence + " Striped cells are **masked**: it may not look there." * (
        not maps.visible.all()
    )
