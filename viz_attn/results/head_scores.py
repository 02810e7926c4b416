"""What each head does, as one number a head. A score that the text can't show is NaN."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from viz_attn.arrays import FloatArray, IntArray
from viz_attn.errors import InputError
from viz_attn.results.maps import AttentionMaps

MOST = 0.5  # the share of its weight that earns a head a name
NOTABLE = 0.1


def _unknown(maps: AttentionMaps) -> FloatArray:
    return np.full(maps.weights.shape[:2], np.nan)


def _share(maps: AttentionMaps, queries: IntArray, keys: IntArray) -> FloatArray:
    """The weight on these cells, over the number of their queries: (layers, heads)."""
    seeing = maps.visible.sum(axis=1)[queries] > 0
    if not seeing.any():
        return _unknown(maps)
    return maps.weights[:, :, queries, keys].sum(axis=-1) / len(np.unique(queries[seeing]))


def _diagonal(maps: AttentionMaps, offset: int) -> FloatArray:
    if maps.source:
        return _unknown(maps)
    # The first token draws weight whatever its neighbour, so it is left out as query and as key.
    queries = np.arange(1 + max(-offset, 0), len(maps.tokens) - max(offset, 0))
    return _share(maps, queries, queries + offset)


def first_token(maps: AttentionMaps) -> FloatArray:
    """The mean weight on the first key, from every query but that token itself."""
    queries = np.arange(0 if maps.source else 1, len(maps.tokens))
    return _share(maps, queries, np.zeros_like(queries))


def induction(maps: AttentionMaps) -> FloatArray:
    """The mean weight that a repeated token puts on what followed it before: A B … A → B."""
    if maps.source:
        return _unknown(maps)
    kinds = np.unique([token.casefold() for token in maps.tokens], return_inverse=True)[1]
    # Two back at least, or "what followed it" would be the query itself.
    queries, earlier = np.nonzero(np.tril(kinds[:, None] == kinds, k=-2))
    return _share(maps, queries, earlier + 1)


def entropy(maps: AttentionMaps) -> FloatArray:
    """The mean entropy of a query's weights, in bits: 0 for one key, n for 2ⁿ keys evenly."""
    if not (seeing := maps.visible.any(axis=1).sum()):
        return _unknown(maps)
    tiny = np.finfo(np.float32).tiny
    sums = [[np.vdot(w, np.log2(w + tiny)) for w in layer] for layer in maps.weights]
    return np.abs(sums) / seeing


@dataclass(frozen=True)
class HeadScore:
    name: str
    measure: Callable[[AttentionMaps], FloatArray]  # → (layers, heads)
    target: str | None  # where the weight goes, if the score is a share of it
    needs: str = "a few tokens that attend to one another"


SCORES = {
    "previous": HeadScore("Previous-token", partial(_diagonal, offset=-1), "the token before"),
    "first": HeadScore("First-token", first_token, "the first token"),
    "induction": HeadScore(
        "Repeated-text",
        induction,
        "what came next before (at repeats)",
        "a text that repeats itself",
    ),
    "next": HeadScore("Next-token", partial(_diagonal, offset=1), "the token after"),
    "self": HeadScore("Same-token", partial(_diagonal, offset=0), "the token itself"),
    "entropy": HeadScore("Entropy", entropy, None),
}


def head_scores(maps: AttentionMaps, score: str) -> FloatArray:
    """Every head's score: (layers, heads)."""
    if score not in SCORES:
        raise InputError(f"There is no score {score!r}. Choose from {', '.join(SCORES)}.")
    return SCORES[score].measure(maps)


def ranking(scores: FloatArray, score: str) -> IntArray:
    """Heads, numbered layer by layer, from the most marked to the least."""
    return np.argsort(scores if score == "entropy" else -scores, axis=None, kind="stable")


def habits(maps: AttentionMaps) -> list[str]:
    """A sentence for each head, layer by layer, on where its weight goes."""
    kinds = [score for score in SCORES.values() if score.target]
    shares = np.nan_to_num([kind.measure(maps).ravel() for kind in kinds])  # (kinds, all heads)
    sentences = []
    for head in shares.T.tolist():
        (most, kind), (less, other), *_ = sorted(zip(head, kinds, strict=True), key=lambda p: -p[0])
        name = f"{kind.name} head" if most > MOST else "Mixed"
        then = f", {less:.0%} on {other.target}" if less >= NOTABLE else ""
        sentence = f"{name}: {most:.0%} of its weight is on {kind.target}{then}."
        sentences.append(sentence if most >= NOTABLE else "Its weight follows no simple rule.")
    return sentences
