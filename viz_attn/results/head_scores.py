"""What each head does, as one number a head. A score that the text can't show is NaN."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from viz_attn.arrays import FloatArray, IntArray
from viz_attn.errors import InputError
from viz_attn.results.maps import AttentionMaps

MOST = 0.5  # the share of its weight that earns a head a name
NOTABLE = 0.1
ALIGNED = 0.4  # the alignment that earns one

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


def _end_token(maps: AttentionMaps) -> Cells:
    """The last key, if the tokenizer added it, as [SEP] and </s>."""
    (start, end), queries = maps.keys.spans[-1], np.arange(len(maps.tokens) - (not maps.source))
    return NO_CELLS if start < end else (queries, np.full_like(queries, len(maps.key_tokens) - 1))


def _induction(maps: AttentionMaps) -> Cells:
    """From a repeated token to what followed it before: A B … A → B."""
    kinds = np.unique([token.casefold() for token in maps.tokens], return_inverse=True)[1]
    # Two back at least, or "what followed it" would be the query itself.
    queries, earlier = np.nonzero(np.tril(kinds[:, None] == kinds, k=-2))
    return NO_CELLS if maps.source else (queries, earlier + 1)


def _by_mask(maps: AttentionMaps) -> list[AttentionMaps]:
    """Maps of one mask each, whose layers together are those of `maps`."""
    if maps.visible.ndim == 2:
        return [maps]
    layers = zip(maps.weights, maps.visible, strict=True)
    return [replace(maps, weights=weights[None], visible=seen) for weights, seen in layers]


def _seen(maps: AttentionMaps, cells: Cells) -> Cells:
    """A masked cell is no zero: it has no part in a score."""
    return cells[0][maps.visible[cells]], cells[1][maps.visible[cells]]


def _count(cells: Cells) -> float:
    """How many queries they have. To divide by, so never 0."""
    return len(np.unique(cells[0])) or np.nan


def share(maps: AttentionMaps, cells: Cells) -> FloatArray:
    """The mean weight that these cells' queries put on them: (layers, heads)."""
    return maps.weights[:, :, cells[0], cells[1]].sum(axis=-1) / _count(cells)


def first_share(maps: AttentionMaps) -> FloatArray:
    """The first token's part of all the other tokens' weight, whether or not they may see it."""
    queries, _ = _first_token(maps)
    seeing = maps.visibles[:, queries].any(axis=2).sum(axis=1, keepdims=True)
    return maps.weights[:, :, queries, 0].sum(axis=-1) / np.where(seeing, seeing, np.nan)


def entropy(maps: AttentionMaps) -> FloatArray:
    """The mean entropy of a query's weights, in bits: 0 for one key, n for 2ⁿ keys evenly."""
    tiny = np.finfo(np.float32).tiny
    sums = [[np.vdot(w, np.log2(w + tiny)) for w in layer] for layer in maps.weights]
    return np.abs(sums) / (maps.visible.any(axis=1).sum() or np.nan)


def alignment(maps: AttentionMaps) -> FloatArray:
    """The largest weight that each token of the source gets, as a mean over those tokens.

    A token counts once, however many queries stare at it. Added tokens don't count at all.
    """
    keys = np.array([start < end for start, end in maps.keys.spans]) & maps.visible.any(axis=0)
    if not (maps.source and len(maps.tokens) > 1 and keys.any()):
        return np.full(maps.weights.shape[:2], np.nan)
    return maps.weights.max(axis=2)[..., keys].mean(axis=-1)


@dataclass(frozen=True)
class HeadScore:
    name: str
    cells: Callable[[AttentionMaps], Cells] | None = None  # if the score is a share of the weight
    target: str | None = None  # those cells, in words
    needs: str = "a few tokens that attend to one another"
    among: str = ""  # their queries, if those are not the whole text
    measure: Callable[[AttentionMaps], FloatArray] = entropy  # if it is no share
    order: str = ""  # what that sorts by, in words

    def of(self, maps: AttentionMaps) -> FloatArray:
        return share(maps, _seen(maps, self.cells(maps))) if self.cells else self.measure(maps)


SCORES = {
    "previous": HeadScore("Previous-token", partial(_diagonal, offset=-1), "the token before"),
    "first": HeadScore("First-token", _first_token, "the first token"),
    "end": HeadScore("End-token", _end_token, "the end token", "an end token, such as [SEP]"),
    "induction": HeadScore(
        "Repeated-text",
        _induction,
        "what came next before",
        needs="a text that repeats itself",
        among="at repeats, ",
    ),
    "next": HeadScore("Next-token", partial(_diagonal, offset=1), "the token after"),
    "self": HeadScore("Same-token", partial(_diagonal, offset=0), "the token itself"),
    "entropy": HeadScore("Entropy", order="entropy in bits, the most focused first"),
    "alignment": HeadScore(
        "Alignment",
        needs="cross-attention",
        measure=alignment,
        order="alignment: the mean of each source token's largest weight",
    ),
}


def head_scores(maps: AttentionMaps, score: str) -> FloatArray:
    """Every head's score: (layers, heads)."""
    if score not in SCORES:
        raise InputError(f"There is no score {score!r}. Choose from {', '.join(SCORES)}.")
    return np.concatenate([SCORES[score].of(each) for each in _by_mask(maps)])


def ranking(scores: FloatArray, score: str) -> IntArray:
    """Heads, numbered layer by layer, from the most marked to the least."""
    return np.argsort(scores if score == "entropy" else -scores, axis=None, kind="stable")


def habits(maps: AttentionMaps) -> list[str]:
    """A sentence for each head, layer by layer, on where its weight goes."""
    return [sentence for each in _by_mask(maps) for sentence in _habits(each)]


def _habits(maps: AttentionMaps) -> list[str]:
    wanted = {kind: kind.cells(maps) for kind in SCORES.values() if kind.cells}
    cells = {kind: _seen(maps, each) for kind, each in wanted.items()}
    shares = np.nan_to_num([share(maps, each).ravel() for each in cells.values()])  # (kinds, heads)
    # A head with nothing to do rests on the first or the end token, so other names come before.
    named = (shares > MOST) & [[kind not in (SCORES["first"], SCORES["end"])] for kind in cells]
    leaders = (shares + named).argmax(axis=0)
    sentences = ["Its weight follows no simple rule."] * len(leaders)
    for i, kind in enumerate(cells):
        heads = np.flatnonzero((leaders == i) & (shares[i] >= NOTABLE))
        rest = _rest(maps, heads, cells[kind], cells.values())
        masked = _count(cells[kind]) < _count(wanted[kind])
        among = "where the mask allows, " * masked + kind.among
        for head, others in zip(heads, rest, strict=True):
            most, less, other = shares[i, head], others.max(), list(cells)[others.argmax()]
            name = f"{kind.name} head" if most > MOST else "Mixed"
            then = f", {less:.0%} on {other.target}" if less >= NOTABLE else ""
            sentences[head] = f"{name}: {among}{most:.0%} of its weight is on {kind.target}{then}."
    for head in np.flatnonzero((aligned := alignment(maps).ravel()) > ALIGNED):
        sentences[head] = (
            f"Aligning head: it pairs tokens with their sources (alignment {aligned[head]:.2f})."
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
    return np.transpose(sums) / _count(own)
