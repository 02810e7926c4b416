"""How to read the picture, for someone who has never seen one."""

from pathlib import Path

from viz_attn.models.transformer import Transformer
from viz_attn.results.maps import AttentionMaps
from viz_attn.ui.escaping import plain

LAYOUT = Path(__file__).with_suffix(".css")
TOKEN = "**token**, a word or a piece of one,"
PARTS = {
    "": f"A row of a map shows how one {TOKEN} shares out its attention",
    "encoder": f"The **encoder** reads the text. A row shows where one {TOKEN} looks in it",
    "decoder": f"The **decoder** writes the output. A row shows where one {TOKEN} looks back in it",
    "cross": f"In **cross-attention**, a row shows where one output {TOKEN} looks in the text",
}
TERMS = {  # a model, or a token that the visitor didn't type
    "tiny": "**tiny** is a very small language model that comes with this app.",
    "[START]": "`[START]` marks where the text begins.",
    "<pad>": "`<pad>` is a blank, from which the output starts.",
    "</s>": "`</s>` marks where a text ends.",
}
MAP = "A **map** is the grid of one head's weights."
TRANSLATING = (
    "The **encoder** reads the text, and the **decoder** writes the output. **Alignment** is how "
    "sharply a head pairs the tokens of the two. With two texts, there are no steps to follow, "
    "and neither masks nor heads can be switched."
)


def guide(maps: AttentionMaps) -> str:
    sentences = {
        f"{PARTS[maps.part]}, as **weights** that add up to 1.": True,
        "Striped cells are **masked**: it may not look there.": not maps.visible.all(),
        "Point at a word of the output to light up its source.": maps.part == "cross",
    }
    return " ".join(sentence for sentence, applies in sentences.items() if applies)


def footnote(model: Transformer, maps: AttentionMaps) -> str:
    """The words in the picture, and why the page leaves out what it does."""
    seen = {model.name, *(token for part in (maps, *maps.parts.values()) for token in part.tokens)}
    terms = [meaning for term, meaning in TERMS.items() if term in seen]
    reasons = [plain(model.lacks[key]) for key in ("mask", "off", "vectors") if key in model.lacks]
    return " ".join([MAP, *terms, *([TRANSLATING] if model.translates else reasons)])
