"""Maps that are small enough to work out by hand."""

import numpy as np

from viz_attn import AttentionMaps
from viz_attn.text.tokens import Tokens

CROSS = [
    [[0.05, 0.05, 0.9]] * 4,  # stares at the end token
    [[0, 0, 1], [0.7, 0.1, 0.2], [0.1, 0.8, 0.1], [0.1, 0.6, 0.3]],  # aligns
    [[1, 0, 0]] * 4,  # stares at a word
]


def evenly(visible):
    return (visible / visible.sum(axis=-1, keepdims=True)).astype(np.float32)


def windowed():
    """Two causal layers, of which the second sees only two tokens."""
    visible = np.array([np.tri(4), np.tri(4) - np.tri(4, k=-2)])
    return AttentionMaps.from_arrays(
        evenly(visible)[:, None], ["a", "b", "##c", "d"], visible=visible
    )


def translation():
    def tokens(text, labels, spans):
        return Tokens(text, np.arange(len(spans)), spans, labels, np.zeros(len(spans), bool))

    fed = tokens("die Katze", ("<pad>", "die", "Kat", "ze"), ((0, 0), (0, 3), (4, 7), (7, 9)))
    source = tokens("the cat", ("the", "cat", "</s>"), ((0, 3), (4, 7), (7, 7)))
    visible = {"cross": np.ones((4, 3)), "encoder": np.ones((3, 3)), "decoder": np.tri(4)}
    weights = {name: np.tile(evenly(seen), (2, 3, 1, 1)) for name, seen in visible.items()}
    weights["cross"] = np.array([CROSS], np.float32)
    masks = {name: seen == 1 for name, seen in visible.items()}
    return AttentionMaps.of_parts("cross", source, fed, weights, masks)
