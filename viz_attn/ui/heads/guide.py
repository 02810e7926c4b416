"""How to read the picture, for someone who has never seen one."""

from pathlib import Path

from viz_attn.results.maps import AttentionMaps

LAYOUT = Path(__file__).with_suffix(".css")
TOKEN = "**token**, a word or a piece of one,"
PARTS = {
    "": f"A row of a map shows how one {TOKEN} shares out its attention",
    "encoder": f"The **encoder** reads the text. A row shows where one {TOKEN} looks in it",
    "decoder": f"The **decoder** writes the output. A row shows where one {TOKEN} looks back in it",
    "cross": f"In **cross-attention**, a row shows where one output {TOKEN} looks in the text",
}


def guide(maps: AttentionMaps) -> str:
    sentences = {
        f"{PARTS[maps.part]}, as **weights** that add up to 1.": True,
        "Striped cells are **masked**: it may not look there.": not maps.visible.all(),
        "Point at a word of the output to light up its source.": maps.part == "cross",
    }
    return " ".join(sentence for sentence, applies in sentences.items() if applies)
