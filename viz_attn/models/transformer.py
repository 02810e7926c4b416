"""A transformer with its tokenizer: from a text to the attention of every head."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from viz_attn import masks
from viz_attn.arrays import FloatArray, IntArray
from viz_attn.blueprint import Blueprint
from viz_attn.errors import InputError
from viz_attn.results.maps import AttentionMaps
from viz_attn.settings import limit
from viz_attn.text.tokens import PAD, Text, Tokens, TransformerSubwords

if TYPE_CHECKING:
    from viz_attn.nn.forward import Forward, Inputs


@dataclass(frozen=True, eq=False)
class HeadVectors:
    """One head's scores are `queries @ keys.T * scale`. Any rotation has been applied."""

    queries: FloatArray  # (tokens, head_size)
    keys: FloatArray  # (tokens, head_size)
    values: FloatArray  # (tokens, head_size)
    scale: float


@dataclass(frozen=True)
class Guess:
    id: int
    token: str  # as it would go on: with a space in front if it starts a new word
    probability: float


class Transformer:
    """Every method that reads a text also takes the `mask`, `v_mask`, `q_mask` and `off` of
    `attend`, and reads at most `max_tokens` tokens. A text may be a pair: a tuple of two."""

    def __init__(
        self, name: str, blueprint: Blueprint, tokenizer: TransformerSubwords, forward: "Forward"
    ) -> None:
        self.name, self.blueprint, self.tokenizer = name, blueprint, tokenizer
        self.layers, self.heads = blueprint.layers, blueprint.heads
        self.causal, self.rotary = blueprint.causal, blueprint.rotary
        self.guesses_next_word = blueprint.next_word is not None
        self.forward = forward

    def __repr__(self) -> str:
        return f"<Transformer {self.name}: {self.layers} layers × {self.heads} heads>"

    @property
    def max_tokens(self) -> int:
        fit = math.isqrt(limit("maps_mb") * 10**6 // (4 * self.layers * self.heads))
        return min(limit("transformer_tokens"), self.blueprint.positions, fit)

    @property
    def position_table(self) -> FloatArray | None:
        """The learned vector of each position (positions, width). A rotary model has none."""
        every = np.arange(self.blueprint.positions) + self.blueprint.first_position
        return None if self.rotary else self.forward.rows("positions", every)

    def tokenize(
        self, text: Text, left: int = 0, right: int = 0, most: int | None = None
    ) -> Tokens:
        """The tokens that are read, at `most` so many, with padding on the `left` and `right`.

        A text that is cut short keeps its closing token, such as [SEP].
        """
        if min(left, right) < 0:
            raise InputError("Padding is a number of tokens, 0 or more.")
        room = max(self.max_tokens - left - right, 0)
        tokens = self.tokenizer.encode(text, min(room, most or room))
        if (outside := tokens.ids >= self.blueprint.vocab_size).any():
            label = tokens.labels[outside.argmax()]
            raise InputError(f"The tokenizer knows {label!r}, but the model has no vector for it.")
        return tokens.padded(left, right, self.tokenizer.pad_id)

    def attend(
        self,
        text: Text | Tokens,
        mask: masks.Mask = None,
        *,
        v_mask: ArrayLike | None = None,
        q_mask: ArrayLike | None = None,
        off: Iterable[tuple[int, int]] = (),
    ) -> AttentionMaps:
        """Every head's weights. The masks act inside every layer.

        `mask` replaces the model's own: "causal", "none", or a 0/1 matrix (tokens, tokens).
        `v_mask` (tokens,) hides keys, and `q_mask` (tokens,) zeroes attention's output rows.
        `off` lists the (layer, head) pairs whose output is dropped.
        """
        tokens, fed = self._inputs(text, mask, v_mask, q_mask, off)
        weights = self.forward.weights(fed)
        read = tokens.text, tokens.labels, tokens.spans
        return AttentionMaps(*read, weights, fed.visible, tokens.unknown, notes=tokens.notes)

    def head_vectors(self, text: Text | Tokens, layer: int, head: int, **how: Any) -> HeadVectors:
        self._check(layer, head)
        queries, keys, values = self.forward.vectors(self._inputs(text, **how)[1], layer)
        scale = self.forward.block.attention.scale
        return HeadVectors(queries[head], keys[head], values[head], scale)

    def attention_output(self, text: Text | Tokens, layer: int, **how: Any) -> FloatArray:
        """What one layer's attention returns, after its output layer: (tokens, width)."""
        self._check(layer, 0)
        return self.forward.output(self._inputs(text, **how)[1], layer)

    def next_probabilities(self, text: Text | Tokens, **how: Any) -> FloatArray:
        """How likely each token is to come next: (vocabulary,)."""
        if not self.guesses_next_word:
            raise InputError(f"{self.name} doesn't guess the next word. Choose a language model.")
        return self.forward.next_probabilities(self._inputs(text, **how)[1])

    def next_words(self, text: Text | Tokens, count: int = 5, **how: Any) -> list[Guess]:
        """The likeliest next tokens, best first."""
        probabilities = self.next_probabilities(text, **how)
        best = np.argsort(-probabilities)[:count].tolist()
        return [Guess(i, self.spell(i), float(probabilities[i])) for i in best]

    def spell(self, token_id: int) -> str:
        """A token as it reads in mid-text. Some decoders drop the space before a first token."""
        once, twice = (self.tokenizer.backend.decode([token_id] * n, False) for n in (1, 2))
        return twice[len(once) :]

    def embed(self, text: Text) -> tuple[Tokens, FloatArray]:
        """The typed tokens, and their vectors before any position is added: (tokens, width)."""
        tokens = self.tokenize(text)
        tokens = tokens.take(np.flatnonzero([start < end for start, end in tokens.spans]))
        return tokens, self.forward.rows("words", tokens.ids)

    def _inputs(
        self,
        text: Text | Tokens,
        mask: masks.Mask = None,
        v_mask: ArrayLike | None = None,
        q_mask: ArrayLike | None = None,
        off: Iterable[tuple[int, int]] = (),
    ) -> tuple[Tokens, "Inputs"]:
        from viz_attn.nn.forward import Inputs

        tokens = text if isinstance(text, Tokens) else self.tokenize(text)
        n = len(tokens)
        visible = masks.visible(n, n, "causal" if mask is None and self.causal else mask, v_mask)
        head_mask = np.ones((self.layers, self.heads), bool)
        for pair in off:
            if np.shape(pair) != (2,):
                raise InputError(f"off takes pairs (layer, head), such as [(0, 1)], not {pair!r}.")
            layer, head = pair
            self._check(layer, head)
            head_mask[layer, head] = False
        segments = np.zeros(n, np.int32) if tokens.segments is None else tokens.segments
        segments = segments.clip(max=max(self.blueprint.segments - 1, 0))  # some have only one
        answering = masks.checked(q_mask, (n,), "q_mask")
        positions = self._positions(tokens).astype(np.int32)
        return tokens, Inputs(tokens.ids, positions, segments, visible, answering, head_mask)

    def _positions(self, tokens: Tokens) -> IntArray:
        if (pad := self.blueprint.uncounted_id) is not None:
            counted = tokens.ids != pad
            return pad + counted * np.cumsum(counted)
        # Counting starts after the left padding, so that hidden padding changes nothing.
        pairs = enumerate(zip(tokens.labels, tokens.spans, strict=True))
        first = next((i for i, pair in pairs if pair != (PAD, (0, 0))), 0)
        return np.maximum(np.arange(len(tokens)) - first, 0)

    def _check(self, layer: int, head: int) -> None:
        whole = all(np.issubdtype(type(number), np.integer) for number in (layer, head))
        if not whole or layer not in range(self.layers) or head not in range(self.heads):
            raise InputError(
                f"There is no layer {layer}, head {head}. {self.name} has layers 0 to "
                f"{self.layers - 1} and heads 0 to {self.heads - 1}."
            )
