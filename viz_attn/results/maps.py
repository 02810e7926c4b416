"""The attention of every head over one text: plain, frozen data."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from viz_attn.arrays import BoolArray, FloatArray
from viz_attn.errors import InputError
from viz_attn.results.drawing import Drawn, figure_of
from viz_attn.settings import limit
from viz_attn.text.passages import Passage
from viz_attn.text.tokens import Span, Tokens
from viz_attn.text.wording import joined

ROUNDING = 0.02  # how far past 1 a row saved in 16 bits may sum
LONE_QUERY = "query"  # the label of a pooling's one row
PARTS = {"cross": "cross-attention", "encoder": "encoder", "decoder": "decoder"}


@dataclass(frozen=True, eq=False)
class AttentionMaps(Drawn):
    text: str
    tokens: tuple[str, ...]  # the queries, as typed
    spans: tuple[Span, ...]  # (start, end) in the text; an added token's is empty
    weights: FloatArray  # (layers, heads, queries, keys); a row sums to 1, or 0 if it sees nothing
    visible: BoolArray  # (queries, keys), or (layers, queries, keys) if the layers' masks differ
    unknown: BoolArray | None = None  # (queries,); tokens that the model has no entry for
    output: FloatArray | None = None  # (queries, width); a bare layer's result
    source: Passage | None = None  # the keys, when they are another text: cross-attention
    notes: tuple[str, ...] = ()  # on how the text or file was read, for every caption
    part: str = ""  # of an encoder-decoder: one of PARTS
    others: tuple["AttentionMaps", ...] = ()  # its other two parts

    def __post_init__(self) -> None:
        if self.visible.ndim == 3 and (self.visible == self.visible[0]).all():
            object.__setattr__(self, "visible", self.visible[0])

    @classmethod
    def of_parts(
        cls,
        part: str,
        source: Tokens,
        fed: Tokens,
        weights: Mapping[str, FloatArray],
        visible: Mapping[str, BoolArray],
        notes: Sequence[str] = (),
    ) -> "AttentionMaps":
        """One part of an encoder-decoder, which carries the other two.

        Its decoder was `fed` the start token and all of the output but its last token.
        """
        notes = (*source.notes, *(f"the output {note}" for note in fed.notes), *notes)

        def of(name: str, queries: Tokens, **more: Any) -> "AttentionMaps":
            read = queries.text, queries.labels, queries.spans
            return cls(*read, weights[name], visible[name], queries.unknown, notes=notes, **more)

        cross = of("cross", fed, source=Passage.read(source))
        return cls.together(cross, of("encoder", source), of("decoder", fed)).as_part(part)

    @staticmethod
    def together(*parts: "AttentionMaps") -> "AttentionMaps":
        """The first of an encoder-decoder's three parts, which come in the order of PARTS."""
        first, *others = (replace(each, part=name) for name, each in zip(PARTS, parts, strict=True))
        return replace(first, others=tuple(others))

    @classmethod
    def from_arrays(
        cls,
        weights: ArrayLike,
        tokens: Iterable[object] | None = None,
        *,
        key_tokens: Iterable[object] | None = None,
        visible: ArrayLike | None = None,
        output: FloatArray | None = None,
    ) -> "AttentionMaps":
        """Attention that was computed elsewhere: in NumPy, PyTorch or Keras.

        `weights` is (layers, heads, queries, keys). Leading axes may be left out, and a batch axis
        of 1 may stay in, so the `attentions` of a Hugging Face model fit as they are. Without
        `tokens`, positions are numbered. Without `visible`, nothing counts as masked.

        A pooling's weights, (n,), (1, n) or (1, n, 1), are one query's, and `tokens` its keys. The
        steps of `generate` become rows, and the last token, which no step read, may stay in.
        """
        tokens, key_tokens = _listed("tokens", tokens), _listed("key_tokens", key_tokens)
        steps, causal = _are_steps(weights), False
        if steps:
            weights, causal = _joined(weights)
        values = _checked_weights(weights, key_tokens)
        n_queries, n_keys = values.shape[2:]
        if steps and tokens and len(tokens) == n_queries + 1:
            tokens = tokens[:-1]
        if causal and visible is None:
            visible = np.tri(n_queries, dtype=bool) | values.any(axis=(0, 1))
        if n_queries == 1 < n_keys and key_tokens is None and len(tokens or "") != 1:
            tokens, key_tokens = [LONE_QUERY], tokens
        queries = _passage("tokens", tokens, n_queries, "queries")
        source = None
        if key_tokens is not None or n_keys != n_queries:
            source = _passage("key_tokens", key_tokens, n_keys, "keys")
            source = None if source.tokens == queries.tokens else source
        seen = _checked_visible(visible, values)
        return cls(queries.text, queries.tokens, queries.spans, values, seen, None, output, source)

    @cached_property
    def queries(self) -> Passage:
        return Passage(self.text, self.tokens, self.spans, self.unknown)

    @property
    def keys(self) -> Passage:
        return self.source or self.queries

    @property
    def key_tokens(self) -> tuple[str, ...]:
        return self.keys.tokens

    @property
    def visibles(self) -> BoolArray:
        """Each layer's mask: (layers, queries, keys)."""
        return np.broadcast_to(self.visible, (len(self.weights), *self.weights.shape[2:]))

    def visible_in(self, layer: int) -> BoolArray:
        return self.visibles[layer]  # (queries, keys)

    @property
    def parts(self) -> dict[str, "AttentionMaps"]:
        """An encoder-decoder's "cross", "encoder" and "decoder". Other maps have none."""
        alone = {each.part: each for each in (replace(self, others=()), *self.others)}
        return {
            name: replace(alone[name], others=tuple(alone[n] for n in PARTS if n != name))
            for name in (PARTS if self.others else ())
        }

    def as_part(self, part: str) -> "AttentionMaps":
        if part not in (parts := self.parts):
            hint = f"Choose {joined([*parts], 'or')}" if parts else "An encoder-decoder has parts"
            raise InputError(f"There is no part {part!r}. {hint}.")
        return parts[part]

    def by_word(self) -> "AttentionMaps":
        """Word pieces merged: a word gets the sum of its keys and the mean of its queries."""
        rows, columns = self.queries.word_starts, self.keys.word_starts

        def merged(how: np.ufunc, cells: Any) -> Any:
            return how.reduceat(how.reduceat(cells, columns, axis=-1), rows, axis=-2)

        seeing = np.add.reduceat(self.visibles.any(axis=2), rows, axis=1, dtype=np.float32)
        words = self.queries.by_word()
        return AttentionMaps(
            words.text,
            words.tokens,
            words.spans,
            merged(np.add, self.weights) / np.maximum(seeing, 1)[:, None, :, None],
            merged(np.logical_or, self.visible),
            words.unknown,
            source=self.source and self.source.by_word(),
            notes=self.notes,
            part=self.part,
            others=tuple(other.by_word() for other in self.others),
        )

    def mean_of_heads(self) -> "AttentionMaps":
        """One head a layer: the mean of that layer's."""
        others = tuple(other.mean_of_heads() for other in self.others)
        return replace(self, weights=self.weights.mean(axis=1, keepdims=True), others=others)

    def figure(
        self,
        heads: Iterable[tuple[int, int]] | Literal["all", "parts"] = (),
        *,
        style: Literal["heatmap", "lines"] = "heatmap",
        pin: Sequence[int] = (),
        zoom: Sequence[int] = (),
        aside: bool = False,
        name: str = "",
    ) -> Any:
        """These (layer, head) pairs on one scale, or "all" as thumbnails, to `save` or to show.

        "parts" gives one head from each part of an encoder-decoder.
        `pin` is (query, key), and `zoom` is (first query, first key, tokens across). `aside` leaves
        the first token off the scale. `name` goes into the caption.
        """
        return figure_of(self, heads, style, pin, zoom, aside, name)

    def to_html(self, name: str = "") -> str:
        """The heads explorer as a web page that works offline. `name` goes into its caption."""
        return self.figure(name=name).to_bytes("html").decode()


def _without_torch(values: Any) -> Any:
    """PyTorch's tensors as NumPy's: also on a GPU, requiring grad, or in a tuple of layers."""
    if hasattr(values, "detach"):
        return values.detach().cpu().float().numpy()
    if isinstance(values, list | tuple) and values and not np.isscalar(values[0]):
        return [_without_torch(part) for part in values]
    return values


def _numbers(name: str, values: Any) -> FloatArray:
    try:
        array = np.asarray(_without_torch(values))
    except (ValueError, TypeError, RuntimeError) as error:  # ragged, or symbolic
        raise InputError(f"{name} can't be read as one array of numbers: {error}") from error
    if not np.can_cast(array.dtype, np.float32, "same_kind"):
        raise InputError(f"{name} holds values of type {array.dtype}. It must hold real numbers.")
    _check_size(name, array.size)
    with np.errstate(over="ignore"):
        return array.astype(np.float32, copy=False)


def _check_size(name: str, count: int) -> None:
    if (mb := count * 4 / 1e6) > (most := limit("maps_mb")):
        raise InputError(f"{name} takes {mb:,.0f} MB. Keep fewer layers or tokens: {most:,} MB.")


def _listed(name: str, tokens: Iterable[object] | None) -> list[object] | None:
    if isinstance(tokens, str):
        raise InputError(f"{name} is one string. Give a list with one string for each token.")
    return None if tokens is None else list(tokens)


def _are_steps(weights: Any) -> bool:
    """`generate` gives a tuple of steps, each a tuple of layers (batch, heads, queries, keys)."""
    match weights:
        case [[layer, *_], *_] if isinstance(weights[0], tuple):
            return layer is None or len(getattr(layer, "shape", ())) == 4
    return False


def _joined(steps: Any) -> tuple[FloatArray, bool]:
    """The steps' rows as one map, and whether its keys grew with its queries."""
    parts = [_checked_weights(step, []) for step in steps]
    if parts[-1].shape[2] > 1:  # with no cache, each step reads everything again
        parts = parts[-1:]
    queries, keys = np.array([part.shape[2:] for part in parts]).T
    grew = (keys == queries.cumsum()).all()
    across = (keys == keys[0]).all() and not 1 < queries[0] == keys[0]
    if not (grew or across) or len({part.shape[:2] for part in parts}) > 1:
        raise InputError(
            "These steps don't line up, as under a sliding window. Run the model once on all that "
            "it generated, and give those attentions."
        )
    _check_size("weights", math.prod(parts[0].shape[:2]) * queries.sum() * keys[-1])
    padded = [np.pad(p, [(0, 0)] * 3 + [(0, keys[-1] - p.shape[3])]) for p in parts]
    return np.concatenate(padded, axis=2), bool(grew)


def _checked_weights(weights: ArrayLike, key_tokens: list[object] | None) -> FloatArray:
    if isinstance(weights, tuple) and all(part is None for part in weights):
        raise InputError(
            "There are no weights. A Hugging Face model gives them when it is loaded with "
            'attn_implementation="eager" and called with output_attentions=True.'
        )
    values = _numbers("weights", weights)
    found = values.shape
    if values.ndim == 5 and 1 in found[:2]:
        values = values.reshape(-1, *found[2:])
    # A column is a pooling's weights, since a lone key would get all of each row's.
    column = values.ndim in (2, 3) and found[-1] == 1 and len(key_tokens or "") != 1
    if column and not (values == 1).all():
        values = values.swapaxes(-1, -2)
    if not 1 <= values.ndim <= 4 or values.size == 0:
        raise InputError(
            f"weights has shape {found}. Give one text's, as (layers, heads, queries, keys)."
        )
    values = values.reshape((1,) * (4 - values.ndim) + values.shape)
    if (heads := values.shape[0] * values.shape[1]) > (most := limit("maps_heads")):
        raise InputError(f"weights {found} has {heads:,} heads in all. Keep at most {most:,}.")
    if (longest := max(values.shape[2:])) > (most := limit("maps_tokens")):
        raise InputError(f"weights {found} has {longest:,} tokens. Keep at most {most:,}.")
    low, high = values.min(), values.max()
    if not np.isfinite([low, high]).all():
        raise InputError("weights holds NaN or infinity. A query that sees nothing needs zeros.")
    if low < 0 or high > 1 + ROUNDING:
        raise InputError(
            f"weights runs from {low:.3g} to {high:.3g}. Give attention after the softmax."
        )
    if (total := values.sum(axis=-1).max()) > 1 + ROUNDING:
        raise InputError(
            f"A row of weights adds up to {total:.3g}, not 1. The last axis must be the keys, "
            "and dropout must be off."
        )
    return values


def _passage(name: str, tokens: Iterable[object] | None, count: int, side: str) -> Passage:
    passage = Passage.of(range(count) if tokens is None else tokens)
    if len(passage.tokens) != count:
        raise InputError(
            f"There are {len(passage.tokens):,} {name}, but weights has {count:,} {side}. "
            "Give one for each, added tokens such as [CLS] included."
        )
    return passage


def _checked_visible(visible: ArrayLike | None, weights: FloatArray) -> BoolArray:
    layers, _, queries, keys = weights.shape
    if visible is None:
        return np.ones((queries, keys), bool)
    values = _numbers("visible", visible)
    masks = math.prod(values.shape[:-2])
    fits = values.shape[-2:] in ((queries, keys), (1, keys), (keys,))
    if not (fits and masks in (1, layers) and np.isin(values, (0, 1)).all()):
        raise InputError(
            f"visible must be 0s and 1s of shape {(queries, keys)} or {(keys,)}, or such a matrix "
            "for each layer, with 1 where a query sees a key. "
            f"It has shape {values.shape} and values {np.unique(values)[:4]}."
        )
    seen = np.broadcast_to(values.reshape(masks, -1, keys) == 1, (masks, queries, keys))
    if (leak := weights.max(axis=1).max(where=~seen, initial=0)) > 1e-6:
        raise InputError(
            f"visible hides a key that has weight {leak:.3g}. It must be 1 where a query sees a "
            "key. Leave it out to look at weights that ignore their mask."
        )
    return seen
