"""A transformer with its tokenizer: from a text to the attention of every head."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from viz_attn import masks
from viz_attn.arrays import BoolArray, FloatArray, IntArray
from viz_attn.blueprint import Blueprint
from viz_attn.errors import InputError
from viz_attn.models.output import OUTPUTS
from viz_attn.models.protocol import Progress
from viz_attn.results.maps import AttentionMaps
from viz_attn.settings import limit
from viz_attn.text.tokens import PAD, Text, Tokens, TransformerSubwords, checked
from viz_attn.text.wording import listed

if TYPE_CHECKING:
    from viz_attn.nn.answering import Answering, Question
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
    token: str  # a label, or a token as it would go on: with a space in front if it starts a word
    probability: float


class Transformer:
    """Every method that reads a text also takes the `mask`, `v_mask`, `q_mask` and `off` of
    `attend`, and reads at most `max_tokens` tokens. A text may be a pair: a tuple of two."""

    def __init__(
        self,
        name: str,
        blueprint: Blueprint,
        tokenizer: TransformerSubwords,
        forward: "Forward",
        files: dict[str, bytes],
    ) -> None:
        self.name, self.blueprint, self.tokenizer = name, blueprint, tokenizer
        self.layers, self.heads = blueprint.layers, blueprint.heads
        self.causal, self.rotary = blueprint.causal, blueprint.rotary
        self.guesses_next_word = blueprint.next_word is not None and blueprint.causal
        self.forward, self.files = forward, files  # its config and tokenizer, as they were saved
        self._answering: dict[bool, Answering] = {}

    def __repr__(self) -> str:
        return f"<Transformer {self.name}: {self.layers} layers × {self.heads} heads>"

    @property
    def max_tokens(self) -> int:
        fit = math.isqrt(limit("maps_mb") * 10**6 // (4 * self.layers * self.heads))
        return min(
            limit("transformer_tokens"), self.blueprint.positions, self.tokenizer.longest, fit
        )

    @property
    def task(self) -> str | None:
        """What it answers with: "label", "next word", or the word for a "mask"."""
        if self.blueprint.labels:
            return "label"
        if self.guesses_next_word:
            return "next word"
        return "mask" if self.blueprint.fills_masks and self.mask_token else None

    @property
    def unused_head(self) -> str:
        does = self.blueprint.unused_head
        return does and f"{self.name} has a head that {does}, which viz-attn doesn't use."

    @property
    def class_names(self) -> tuple[str, ...]:
        """One sigmoid stands for two classes."""
        labels = self.blueprint.labels
        alone = len(labels) == 1 and self.blueprint.last_activation == "sigmoid"
        return (f"not {labels[0]}", *labels) if alone else labels

    @property
    def has_rivals(self) -> bool:
        """Whether its answers compete, unlike independent labels and scores."""
        b = self.blueprint
        return b.last_activation == "softmax" or len(self.class_names) > len(b.labels)

    @property
    def mask_token(self) -> str | None:
        known = self.tokenizer.roles.get("mask")
        return None if known is None else self.tokenizer.backend.id_to_token(known)

    @property
    def starts(self) -> bool | None:
        """Whether it puts a start token first. None if that is not the caller's to choose."""
        if not self.causal or (start := self.tokenizer.roles.get("start")) is None:
            return None
        return self.tokenizer.backend.encode("").ids[:1] == [start]

    @property
    def position_table(self) -> FloatArray | None:
        """The learned vector of each position (positions, width). A rotary model has none."""
        every = np.arange(self.blueprint.positions) + self.blueprint.first_position
        return None if self.rotary else self.forward.rows("positions", every)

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
        if (outside := tokens.ids >= self.blueprint.vocab_size).any():
            label = tokens.labels[outside.argmax()]
            raise InputError(f"The tokenizer knows {label!r}, but the model has no vector for it.")
        return tokens.padded(left, right, self.tokenizer.roles["pad"])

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

    def answers(self, text: Text | Tokens, count: int = 5, **how: Any) -> list[Guess]:
        """The likeliest labels, next tokens or words for the first mask, best first."""
        probabilities = self.answer_probabilities(text, **how)
        name = self.class_names.__getitem__ if self.task == "label" else self.spell
        best = np.argsort(-probabilities, kind="stable")[:count].tolist()
        return [Guess(i, name(i), float(probabilities[i])) for i in best]

    def answer_probabilities(self, text: Text | Tokens, **how: Any) -> FloatArray:
        """Of every label or token, by id."""
        [found] = self.answering().read([self.question(self._inputs(text, **how)[1])])
        output = OUTPUTS[self.blueprint.last_activation](self.class_names)
        return output.probabilities(self._scores(found.features))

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
        question = self.question(self._inputs(text, **how)[1])
        chosen = [None if name is None else self.answer_id(name) for name in (answer, rival)]
        b = self.blueprint
        paired = len(self.class_names) > len(b.labels)  # one sigmoid: as a softmax over 0 and it
        [(features, *_)] = self.answering().read([question])
        if None in chosen:
            logits = np.pad(self._scores(features), (int(paired), 0))
            likeliest = (i for i in np.argsort(-logits, kind="stable").tolist() if i not in chosen)
            needed = True, self.has_rivals
            chosen = [
                next(likeliest) if i is None and n else i
                for i, n in zip(chosen, needed, strict=True)
            ]
        if chosen[0] == chosen[1]:
            raise InputError("The answer and its rival are the same. Choose another rival.")
        signs = {
            i - paired: sign
            for i, sign in zip(chosen, (1, -1), strict=True)
            if i is not None and i >= paired
        }
        toward = (
            np.array([*signs.values()], np.float32) @ self.forward.readout(np.array([*signs]))[0]
        )
        return (features - self.without_heads(question, progress)) @ toward

    def spell(self, token_id: int) -> str:
        """A token as it reads in mid-text. Some decoders drop the space before a first token."""
        once, twice = (self.tokenizer.backend.decode([token_id] * n, False) for n in (1, 2))
        return twice[len(once) :]

    def embed(self, text: Text) -> tuple[Tokens, FloatArray]:
        """The typed tokens, and their vectors before any position is added: (tokens, width)."""
        tokens = self.tokenize(text)
        tokens = tokens.take(np.flatnonzero([start < end for start, end in tokens.spans]))
        return tokens, self.forward.rows("words", tokens.ids)

    # For the classifier that is made of it

    def inputs(
        self, ids: IntArray, segments: IntArray | None, visible: BoolArray, first: int = 0
    ) -> "Inputs":
        """With every head on. `first` is where positions start to count."""
        from viz_attn.nn.forward import Inputs

        n, b = len(ids), self.blueprint
        positions = np.maximum(np.arange(n) - first, 0)
        if b.uncounted_id is not None:
            counted = ids != b.uncounted_id
            positions = b.uncounted_id + counted * np.cumsum(counted)
        types = np.zeros_like(ids) if segments is None else segments
        types = types.clip(max=max(b.segments - 1, 0))  # some models have only one
        on = np.ones(n, bool), np.ones((self.layers, self.heads), bool)
        return Inputs(ids, positions.astype(np.int32), types, visible, *on)

    def question(self, inputs: "Inputs") -> "Question":
        """With the position that the task head reads."""
        from viz_attn.nn.answering import Question

        ids, b = inputs.ids, self.blueprint
        if self.task is None:
            raise InputError(self.unused_head or f"{self.name} has no head that gives an answer.")
        if not (inputs.q_mask.all() and inputs.visible.any(axis=1).all()):
            raise InputError("An answer needs every query to see a key, and takes no q_mask.")
        if self.task == "mask":
            if not (masked := ids == self.tokenizer.roles["mask"]).any():
                raise InputError(
                    f"Type {self.mask_token} in the place of a word, and it is guessed."
                )
            return Question(inputs, int(masked.argmax()))
        last = np.flatnonzero(ids != b.trailing_id).max(initial=0)
        return Question(inputs, 0 if b.pooler else int(last))

    def answering(self, even: bool = False) -> "Answering":
        from viz_attn.nn.answering import Answering

        if even not in self._answering:
            self._answering[even] = Answering(self.forward, even)
        return self._answering[even]

    def without_heads(
        self, question: "Question", progress: Progress, even: bool = False
    ) -> FloatArray:
        """The features with each head off: (layers, heads, width)."""
        found = []
        for done, features in enumerate(self.answering(even).without_each_head(question), 1):
            found.append(features)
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
    ) -> tuple[Tokens, "Inputs"]:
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
        # Counting starts after the left padding, so that hidden padding changes nothing.
        pairs = enumerate(zip(tokens.labels, tokens.spans, strict=True))
        first = next((i for i, pair in pairs if pair != (PAD, (0, 0))), 0)
        inputs = self.inputs(tokens.ids, tokens.segments, visible, first)
        answering = masks.checked(q_mask, (n,), "q_mask")
        return tokens, inputs._replace(q_mask=answering, head_mask=head_mask)

    def _scores(self, features: FloatArray) -> FloatArray:
        if self.task != "label":
            return self.forward.word_scores(features)
        table, biases = self.forward.readout(np.arange(len(self.blueprint.labels)))
        return table @ features + biases

    def answer_id(self, name: str | int) -> int:
        """Of a class or a token."""
        names = self.class_names
        if isinstance(name, int | np.integer) and name in range(
            len(names) or self.blueprint.vocab_size
        ):
            return int(name)
        if names and name not in names:
            raise InputError(f"There is no label {name!r}. Choose from {listed(names, 'or')}.")
        if names:
            return names.index(name)
        ids = self.tokenizer.backend.encode(checked(name), add_special_tokens=False).ids
        if len(ids) != 1 or ids[0] >= self.blueprint.vocab_size:
            pieces = f": {listed([self.spell(i) for i in ids])}" * bool(ids)
            raise InputError(
                f"To {self.name}, {str(name)[:40]!r} is {len(ids)} tokens{pieces}. Give one."
            )
        return ids[0]

    def _check(self, layer: int, head: int) -> None:
        whole = all(np.issubdtype(type(number), np.integer) for number in (layer, head))
        if not whole or layer not in range(self.layers) or head not in range(self.heads):
            raise InputError(
                f"There is no layer {layer}, head {head}. {self.name} has layers 0 to "
                f"{self.layers - 1} and heads 0 to {self.heads - 1}."
            )
