"""Two texts with the same words in another order: which encodings can tell them apart?"""

from dataclasses import dataclass
from functools import partial

import numpy as np
import streamlit as st

from viz_attn.arrays import FloatArray
from viz_attn.charts import positions as charts
from viz_attn.charts.export.heatmap import heatmap_figure
from viz_attn.charts.labels import shortened
from viz_attn.models.transformer import Transformer
from viz_attn.positions import MULTIPLIERS, difference, sentence_vector
from viz_attn.text.tokens import WORD, Tokens, checked
from viz_attn.ui import export, widgets
from viz_attn.ui.escaping import plain
from viz_attn.ui.positions.controls import PositionsView
from viz_attn.ui.positions.panels import places
from viz_attn.ui.sheet import show_sheet

ROUNDING = 1e-9
MOST_DIMENSIONS = 48  # of a sentence vector, that are drawn
QUESTION = (
    "**Try your own two texts.** The words of each are marked with their places, and blended into"
    " one list of numbers."
)

Vectors = tuple[FloatArray, FloatArray]  # of the two texts


@dataclass(frozen=True, eq=False)
class Pair:
    texts: tuple[str, str]
    embeddings: tuple[FloatArray, FloatArray]  # each (tokens, width)
    notes: list[str]

    def vectors(self, kind: str, table: FloatArray | None, head: int) -> Vectors:
        first, second = (sentence_vector(words, kind, table, head) for words in self.embeddings)
        return first, second


def words_of(text: str) -> list[str]:
    return [word[0].lower() for word in WORD.finditer(text) if word[0].strip()]


def other_box(view: PositionsView, text: str) -> str:
    hint = f"Reversed: {shortened(' '.join(words_of(text[-200:])[::-1]))}"
    return widgets.value(view, "other", "Compare with", st.text_input, placeholder=hint, live=True)


def embedded(model: Transformer, text: str) -> tuple[Tokens, FloatArray]:
    """In lower case with a space before each word, so that a word has one spelling anywhere."""
    return model.embed("".join(f" {word}" for word in words_of(checked(text))))


def pair_of(model: Transformer, text: str, other: str) -> Pair:
    tokens, first = embedded(model, text)
    if other.strip():
        others, second = embedded(model, other)
        other = others.text
    else:  # the words reversed, each keeping its own pieces and the space before it
        numbers = np.array([tokens.text.count(" ", 0, end) for _, end in tokens.spans])
        others, second = tokens, first[np.argsort(-numbers, kind="stable")]
        other = " ".join(tokens.text[: tokens.spans[-1][1]].split()[::-1])
    notes, both = [], (tokens, others)
    if sorted(tokens.ids) != sorted(others.ids):
        notes += ["The two texts hold different words, so even bag of words tells them apart."]
    if np.array_equal(first, second):
        notes += ["The two texts read the same, so nothing can tell them apart."]
    if any(each.unknown.any() for each in both):
        notes.append(
            "The model doesn't know some of these words, and gives them all the same numbers."
        )
    if any(t.spans[-1][1] < len(t.text) and len(t) > model.max_tokens - 3 for t in both):
        notes += [f"The model stopped reading after {model.max_tokens:,} tokens."]
    return Pair((tokens.text.strip(), other.strip()), (first, second), notes)


def outcome(kind: str, pair: Pair, vectors: Vectors) -> str:
    if (apart := difference(*vectors)) >= ROUNDING:
        share = f"{apart:.1%}" if apart >= 0.001 else "under 0.1%"
        return f"their blends differ by {share} of their size"
    # A sum this close is the same sum. Attention can give a word next to no weight instead.
    same = kind in MULTIPLIERS or np.array_equal(*pair.embeddings)
    return "their numbers are identical" if same else "any gap is below rounding"


def verdict(kind: str, pair: Pair, vectors: Vectors) -> str:
    first, second = (shortened(text, 30) for text in pair.texts)
    tells = difference(*vectors) >= ROUNDING
    icon = ":green[:material/check_circle:]" if tells else ":orange[:material/cancel:]"
    verb = "tells" if tells else "can't tell"
    return f"{icon} " + plain(
        f"It {verb} “{first}” from “{second}”: {outcome(kind, pair, vectors)}."
    )


def show_vectors(pair: Pair, found: dict[str, Vectors], across: int) -> None:
    for kind, place in places(list(found), across).items():
        heatmap = charts.sentence_vectors(kind, *(each[:MOST_DIMENSIONS] for each in found[kind]))
        with place:
            show_sheet(heatmap, f"{kind}-order", 84, outcome(kind, pair, found[kind]))
    if found:
        offer_vectors(pair, found)
        width = pair.embeddings[0].shape[1]
        shown = f"These are the first {min(width, MOST_DIMENSIONS)} of each text's {width} numbers."
        st.caption(plain(" ".join([shown, *pair.notes])))


def offer_vectors(pair: Pair, found: dict[str, Vectors]) -> None:
    title = "Sentence vectors"
    caption = "First: “{}”. Second: “{}”.".format(*map(shortened, pair.texts))
    heatmaps = [charts.sentence_vectors(kind, *vectors) for kind, vectors in found.items()]
    export.offer(title, partial(heatmap_figure, title, caption, heatmaps))
