"""The attention of every head over one text: plain, frozen data."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from viz_attn.arrays import BoolArray, FloatArray
from viz_attn.errors import InputError
from viz_attn.results import given
from viz_attn.results.drawing import Drawn, figure_of
from viz_attn.text.passages import Passage
from viz_attn.text.tokens import Span, Tokens
from viz_attn.text.wording import joined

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
        tokens, key_tokens = (
            given.token_list("tokens", tokens),
            given.token_list("key_tokens", key_tokens),
        )
        steps, causal = given.are_steps(weights), False
        if steps:
            weights, causal = given.joined_steps(weights)
        values = given.checked_weights(weights, key_tokens)
        n_queries, n_keys = values.shape[2:]
        if steps and tokens and len(tokens) == n_queries + 1:
            tokens = tokens[:-1]
        if causal and visible is None:
            visible = np.tri(n_queries, dtype=bool) | values.any(axis=(0, 1))
        if n_queries == 1 < n_keys and key_tokens is None and len(tokens or "") != 1:
            tokens, key_tokens = [LONE_QUERY], tokens
        queries = given.checked_passage("tokens", tokens, n_queries, "queries")
        source = None
        if key_tokens is not None or n_keys != n_queries:
            source = given.checked_passage("key_tokens", key_tokens, n_keys, "keys")
            source = None if source.tokens == queries.tokens else source
        seen = given.checked_visible(visible, values)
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
