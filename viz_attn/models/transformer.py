"""A transformer with its tokenizer: from a text to the attention of every head."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from viz_attn import masks
from viz_attn.arrays import BoolArray, FloatArray, IntArray
from viz_attn.errors import InputError
from viz_attn.models.protocol import Progress
from viz_attn.models.task_head import Guess, TaskHead
from viz_attn.results.maps import AttentionMaps
from viz_attn.runs import Answers, HeadVectors, Inputs, Looking, Question
from viz_attn.settings import limit
from viz_attn.text.tokens import PAD, Text, Tokens


@dataclass(eq=False, repr=False)
class Transformer(TaskHead):
    """Every method that reads a text also takes the `mask`, `v_mask`, `q_mask` and `off` of
    `attend`, and reads at most `max_tokens` tokens. A text may be a pair: a tuple of two."""

    forward: Looking
    answering: Callable[[bool], Answers]  # given True, with a mean in the place of attention
    files: dict[str, bytes] = field(default_factory=dict)  # its config and tokenizer, as saved
    lacks: Mapping[str, str] = field(default_factory=dict)  # a feature → why it is left out

    translates = False

    def __post_init__(self) -> None:
        b = self.blueprint
        self.layers, self.heads, self.causal, self.rotary = b.layers, b.heads, b.causal, b.rotary

    def __repr__(self) -> str:
        return f"<Transformer {self.name}: {self.layers} layers × {self.heads} heads>"

    @property
    def max_tokens(self) -> int:
        parts = 3 if self.translates else 1
        fit = math.isqrt(limit("maps_mb") * 10**6 // (4 * self.layers * self.heads * parts))
        own = min(self.blueprint.positions, self.tokenizer.longest)
        return min(limit("transformer_tokens"), own, fit)

    @property
    def starts(self) -> bool | None:
        """Whether it puts a start token first. None if that is not the caller's to choose."""
        if not self.causal or (start := self.tokenizer.roles.get("start")) is None:
            return None
        return self.tokenizer.backend.encode("").ids[:1] == [start]

    @property
    def position_table(self) -> FloatArray | None:
        """The learned vector of each position (positions, width). A rotary model has none."""
        if self.rotary or "positions" in self.lacks:
            return None
        every = np.arange(self.blueprint.positions) + self.blueprint.first_position
        return self.forward.rows("positions", every)

    def need(self, *features: str) -> None:
        if reasons := [self.lacks[name] for name in features if name in self.lacks]:
            raise InputError(reasons[0])

    def tokenize(
        self,
        text: Text,
        left: int = 0,
        right: int = 0,
        most: int | None = None,
        *,
        start: bool | None = None,
    ) -> Tokens:
        """The tokens that are read, at `most` so many, with padding on the `left` and `right`.

        A text that is cut short keeps its closing token, such as [SEP]. `start` gives a causal
        model its start token, or takes it away.
        """
        if min(left, right) < 0:
            raise InputError("Padding is a number of tokens, 0 or more.")
        if start is not None and self.starts is None:
            raise InputError(f"{self.name} has no start token to switch.")
        more = 0 if start is None else start - bool(self.starts)
        room = max(self.max_tokens - left - right, 0)
        tokens = self.tokenizer.encode(text, min(room, most or room) - more)
        if more < 0:
            tokens = tokens.take(np.arange(1, len(tokens)))
        elif more:
            first = self.tokenizer.roles["start"]
            labels = (self.tokenizer.backend.id_to_token(first) or "[START]", *tokens.labels)
            tokens = replace(tokens.padded(1, 0, first), labels=labels)
        return self.known(tokens).padded(left, right, self.tokenizer.roles["pad"])

    def known(self, tokens: Tokens, rows: int | None = None) -> Tokens:
        if (outside := tokens.ids >= (rows or self.blueprint.vocab_size)).any():
            label = tokens.labels[outside.argmax()]
            raise InputError(f"The tokenizer knows {label!r}, but the model has no vector for it.")
        return tokens

    def attend(
        self,
        text: Text | Tokens,
        mask: masks.Mask = None,
        *,
        v_mask: ArrayLike | None = None,
        q_mask: ArrayLike | None = None,
        off: Iterable[tuple[int, int]] = (),
        part: str | None = None,
        target: str | None = None,
    ) -> AttentionMaps:
        """Every head's weights. The masks act inside every layer.

        `mask` replaces the model's own: "causal", "none", or a 0/1 matrix (tokens, tokens).
        `v_mask` (tokens,) hides keys, and `q_mask` (tokens,) zeroes attention's output rows.
        `off` lists the (layer, head) pairs whose output is dropped. `part` and `target` are for an
        encoder-decoder.
        """
        if part is not None or target is not None:
            raise InputError(f"{self.name} is no encoder-decoder, so it takes no part or target.")
        tokens, fed = self._inputs(text, mask, v_mask, q_mask, off)
        weights, visible = self.forward.weights(fed)
        read = tokens.text, tokens.labels, tokens.spans
        notes = (*tokens.notes, *self.blueprint.notes)
        return AttentionMaps(*read, weights, visible, tokens.unknown, notes=notes)

    def head_vectors(self, text: Text | Tokens, layer: int, head: int, **how: Any) -> HeadVectors:
        self.need("vectors")
        self._check(layer, head)
        return self.forward.vectors(self._inputs(text, **how)[1], layer, head)

    def attention_output(self, text: Text | Tokens, layer: int, **how: Any) -> FloatArray:
        """What one layer's attention returns, after its output layer: (tokens, width)."""
        self.need("output")
        self._check(layer, 0)
        return self.forward.output(self._inputs(text, **how)[1], layer)

    def next_probabilities(self, text: Text | Tokens, **how: Any) -> FloatArray:
        """How likely each token is to come next: (vocabulary,)."""
        if not self.guesses_next_word:
            raise InputError(f"{self.name} doesn't guess the next word. Choose a language model.")
        return self.answer_probabilities(text, **how)

    def next_words(self, text: Text | Tokens, count: int = 5, **how: Any) -> list[Guess]:
        """The likeliest next tokens, best first."""
        return self._guesses(self.next_probabilities(text, **how), count)

    def answers(self, text: Text | Tokens, count: int = 5, **how: Any) -> list[Guess]:
        """The likeliest labels, next tokens or words for the first mask, best first."""
        return self._guesses(self.answer_probabilities(text, **how), count)

    def answer_probabilities(self, text: Text | Tokens, **how: Any) -> FloatArray:
        """Of every label or token, by id."""
        question = self.question(self._inputs(text, **how)[1])
        return self._probabilities(self.answering(False).logits(question))

    def head_effects(
        self,
        text: Text | Tokens,
        answer: str | int | None = None,
        rival: str | int | None = None,
        *,
        progress: Progress = None,
        **how: Any,
    ) -> FloatArray:
        """How far the answer's logit less the rival's falls with each head off: (layers, heads).

        Each is a label, one token or an id: by default the likeliest and the runner-up. An
        independent label or a score needs no rival.
        """
        self.need("off")
        question = self.question(self._inputs(text, **how)[1])
        if not question.inputs.all_speak:
            raise InputError("Head effects need every query to see a key, and take no q_mask.")
        direction = self._direction(self.answering(False).logits(question), answer, rival)
        return self.effects(question, direction, progress)

    def embed(self, text: Text) -> tuple[Tokens, FloatArray]:
        """The typed tokens, and their vectors before any position is added: (tokens, width)."""
        tokens = self.tokenize(text)
        tokens = tokens.take(np.flatnonzero([start < end for start, end in tokens.spans]))
        return tokens, self.forward.rows("words", tokens.ids)

    # For the classifier that is made of it

    def inputs(
        self, ids: IntArray, segments: IntArray | None, visible: BoolArray, first: int = 0
    ) -> Inputs:
        """With every head on. `first` is where positions start to count."""
        n, b = len(ids), self.blueprint
        positions = np.maximum(np.arange(n) - first, 0)
        if b.uncounted_id is not None:
            counted = ids != b.uncounted_id
            positions = b.uncounted_id + counted * np.cumsum(counted)
        types = np.zeros_like(ids) if segments is None else segments
        types = types.clip(max=max(b.segments - 1, 0))  # some models have only one
        on = np.ones(n, bool), np.ones((self.layers, self.heads), bool)
        return Inputs(ids, positions.astype(np.int32), types, visible, *on)

    def effects(
        self, question: Question, direction: FloatArray, progress: Progress, even: bool = False
    ) -> FloatArray:
        """The fall in logits · direction with each head off: (layers, heads)."""
        self.need("off")
        found = []
        for done, falls in enumerate(self.answering(even).head_effects(question, direction), 1):
            found.append(falls)
            if progress:  # lower layers cost more
                progress(1 - (1 - done / self.layers) ** 2)
        return np.array(found)

    def _inputs(
        self,
        text: Text | Tokens,
        mask: masks.Mask = None,
        v_mask: ArrayLike | None = None,
        q_mask: ArrayLike | None = None,
        off: Iterable[tuple[int, int]] = (),
    ) -> tuple[Tokens, Inputs]:
        tokens = text if isinstance(text, Tokens) else self.tokenize(text)
        n = len(tokens)
        own = masks.causal(n) if self.causal else masks.full(n)
        visible = masks.visible(n, n, own if mask is None else mask, v_mask)
        answering = masks.checked(q_mask, (n,), "q_mask")
        changed = {"mask": not np.array_equal(visible, own), "output": not answering.all()}
        self.need(*filter(changed.get, changed))
        head_mask = np.ones((self.layers, self.heads), bool)
        for pair in off:
            if np.shape(pair) != (2,):
                raise InputError(f"off takes pairs (layer, head), such as [(0, 1)], not {pair!r}.")
            layer, head = pair
            self._check(layer, head)
            head_mask[layer, head] = False
        # Counting starts after the left padding, so that hidden padding changes nothing.
        pairs = enumerate(zip(tokens.labels, tokens.spans, strict=True))
        first = next((i for i, pair in pairs if pair != (PAD, (0, 0))), 0)
        inputs = self.inputs(tokens.ids, tokens.segments, visible, first)
        return tokens, inputs._replace(q_mask=answering, head_mask=head_mask)

    def _check(self, layer: int, head: int) -> None:
        whole = all(np.issubdtype(type(number), np.integer) for number in (layer, head))
        if not whole or layer not in range(self.layers) or head not in range(self.heads):
            raise InputError(
                f"There is no layer {layer}, head {head}. {self.name} has layers 0 to "
                f"{self.layers - 1} and heads 0 to {self.heads - 1}."
            )
