"""What each head does, as one number a head. A score that the text can't show is NaN."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np

from viz_attn.arrays import FloatArray, IntArray
from viz_attn.errors import InputError
from viz_attn.results.maps import AttentionMaps

MOST = 0.5  # the share of its weight that earns a head a name
NOTABLE = 0.1

Cells = tuple[IntArray, IntArray]  # their queries, and their keys
NO_CELLS: Cells = (np.arange(0), np.arange(0))


def _diagonal(maps: AttentionMaps, offset: int) -> Cells:
    # The first token draws weight whatever its neighbour, so it is left out as query and as key.
    queries = np.arange(1 + max(-offset, 0), len(maps.tokens) - max(offset, 0))
    return NO_CELLS if maps.source else (queries, queries + offset)


def _first_token(maps: AttentionMaps) -> Cells:
    """The first key, from every query but that token itself."""
    queries = np.arange(0 if maps.source else 1, len(maps.tokens))
    return queries, np.zeros_like(queries)


def _induction(maps: AttentionMaps) -> Cells:
    """From a repeated token to what followed it before: A B … A → B."""
    kinds = np.unique([token.casefold() for token in maps.tokens], return_inverse=True)[1]
    # Two back at least, or "what followed it" would be the query itself.
    queries, earlier = np.nonzero(np.tril(kinds[:, None] == kinds, k=-2))
    return NO_CELLS if maps.source else (queries, earlier + 1)


def _seeing(maps: AttentionMaps, cells: Cells) -> float:
    """How many of these cells' queries see any key. To divide by, so never 0."""
    return maps.visible[np.unique(cells[0])].any(axis=1).sum() or np.nan


def share(maps: AttentionMaps, cells: Cells) -> FloatArray:
    """The mean weight that these cells' queries put on them: (layers, heads)."""
    return maps.weights[:, :, cells[0], cells[1]].sum(axis=-1) / float(_seeing(maps, cells))


def entropy(maps: AttentionMaps) -> FloatArray:
    """The mean entropy of a query's weights, in bits: 0 for one key, n for 2ⁿ keys evenly."""
    if not (seeing := maps.visible.any(axis=1).sum()):
        return np.full(maps.weights.shape[:2], np.nan)
    tiny = np.finfo(np.float32).tiny
    sums = [[np.vdot(w, np.log2(w + tiny)) for w in layer] for layer in maps.weights]
    return np.abs(sums) / seeing


@dataclass(frozen=True)
class HeadScore:
    name: str
    cells: Callable[[AttentionMaps], Cells] | None = None  # if the score is a share of the weight
    target: str | None = None  # those cells, in words
    needs: str = "a few tokens that attend to one another"
    among: str = ""  # their queries, if those are not the whole text


SCORES = {
    "previous": HeadScore("Previous-token", partial(_diagonal, offset=-1), "the token before"),
    "first": HeadScore("First-token", _first_token, "the first token"),
    "induction": HeadScore(
        "Repeated-text",
        _induction,
        "what came next before",
        needs="a text that repeats itself",
        among="at repeats, ",
    ),
    "next": HeadScore("Next-token", partial(_diagonal, offset=1), "the token after"),
    "self": HeadScore("Same-token", partial(_diagonal, offset=0), "the token itself"),
    "entropy": HeadScore("Entropy"),
}


def head_scores(maps: AttentionMaps, score: str) -> FloatArray:
    """Every head's score: (layers, heads)."""
    if score not in SCORES:
        raise InputError(f"There is no score {score!r}. Choose from {', '.join(SCORES)}.")
    cells = SCORES[score].cells
    return share(maps, cells(maps)) if cells else entropy(maps)


def ranking(scores: FloatArray, score: str) -> IntArray:
    """Heads, numbered layer by layer, from the most marked to the least."""
    return np.argsort(scores if score == "entropy" else -scores, axis=None, kind="stable")


def habits(maps: AttentionMaps) -> list[str]:
    """A sentence for each head, layer by layer, on where its weight goes."""
    cells = {kind: kind.cells(maps) for kind in SCORES.values() if kind.cells}
    shares = np.nan_to_num([share(maps, each).ravel() for each in cells.values()])  # (kinds, heads)
    # A head rests on the first token when it has nothing to do, so any other name comes before.
    named = (shares > MOST) & [[kind is not SCORES["first"]] for kind in cells]
    leaders = (shares + named).argmax(axis=0)
    sentences = ["Its weight follows no simple rule."] * len(leaders)
    for i, kind in enumerate(cells):
        heads = np.flatnonzero((leaders == i) & (shares[i] >= NOTABLE))
        rest = _rest(maps, heads, cells[kind], cells.values())
        for head, others in zip(heads, rest, strict=True):
            most, less, other = shares[i, head], others.max(), list(cells)[others.argmax()]
            name = f"{kind.name} head" if most > MOST else "Mixed"
            then = f", {less:.0%} on {other.target}" if less >= NOTABLE else ""
            sentences[head] = (
                f"{name}: {kind.among}{most:.0%} of its weight is on {kind.target}{then}."
            )
    return sentences


def _rest(maps: AttentionMaps, heads: IntArray, own: Cells, others: Iterable[Cells]) -> FloatArray:
    """The shares that the queries of `own` give to other cells: (heads, others).

    They are shares of the same weight as that of `own`, so no two add up to more than all of it.
    """
    free = np.zeros_like(maps.visible)
    free[own[0]], free[own] = True, False
    layer, head = np.divmod(heads[:, None], maps.weights.shape[1])
    sums = [maps.weights[layer, head, q[free[q, k]], k[free[q, k]]].sum(axis=1) for q, k in others]
    return np.transpose(sums) / _seeing(maps, own)
