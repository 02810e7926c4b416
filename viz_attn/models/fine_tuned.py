"""A transformer with a classifier's head, as a kind of model."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any

import numpy as np

from viz_attn import masks
from viz_attn.arrays import FloatArray, IntArray
from viz_attn.models.padded import EVEN
from viz_attn.models.protocol import Aim, Attended, Model, Progress
from viz_attn.models.transformer import Transformer
from viz_attn.results.maps import AttentionMaps
from viz_attn.runs import Answers, Found, Question
from viz_attn.text.marked import MarkedSubwords, unmarked
from viz_attn.text.tokens import Tokens

BIRNN_PARAMETERS = 400_000  # that cost as much time, for each token, as a bundled BiRNN
DESCRIPTION = """
A transformer of {b.layers} layers with {b.heads} heads each, whose answer is read from {read}.
**Attention** is where {looks} in the last layer, as a mean over the heads.
**Contribution** is weight × ∂margin/∂weight, summed over every layer, head and query that looks at
a word. In a deep model it doesn't add up to the margin.
"""


@dataclass(eq=False)
class FineTuned(Model):
    transformer: Transformer
    write: Callable[[str | PathLike[str], dict[str, Any]], None]
    layer: int = -1  # that colours the text
    even: bool = False  # in every layer, a mean takes the place of attention

    self_attention = pairs = True
    baseline, path_steps, suffix = "its value with every word hidden", (8, 16), ".zip"

    def __post_init__(self) -> None:
        b = self.transformer.blueprint
        self.tokenizer = MarkedSubwords(self.transformer.tokenizer, b.vocab_size)
        self.outputs, self.activation, self.layers = len(b.labels), b.last_activation, b.layers
        self.cost = max(1, self.transformer.forward.block_parameters / BIRNN_PARAMETERS)
        read, looks = f"its {b.reads} token", "that token looks"
        if b.reads == "every":
            read, looks = "every token", "they look on average"
        self.description = DESCRIPTION.format(b=b, read=read, looks=looks)

    def logits(self, rows: Sequence[IntArray]) -> FloatArray:
        """Equal rows run once. One with no token is a toss-up."""
        distinct = {row.tobytes(): row for row in sorted(rows, key=len, reverse=True) if len(row)}
        found = self.answering.read([self.question(row) for row in distinct.values()])
        logits = {key: each.logits for key, each in zip(distinct, found, strict=True)}
        nothing = np.zeros(self.outputs, np.float32)
        return np.reshape([logits.get(row.tobytes(), nothing) for row in rows], (-1, self.outputs))

    def attend(self, rows: Sequence[IntArray], aim: Aim) -> Iterator[Attended]:
        return self.attended(rows, aim, lambda asked: self.answering.contributions(asked, aim))

    def glance(self, rows: Sequence[IntArray], aim: Aim) -> Iterator[Attended]:
        return self.attended(rows, aim, self.answering.read)

    def attended(
        self,
        rows: Sequence[IntArray],
        aim: Aim,
        run: Callable[[list[Question]], Iterator[Found]],
    ) -> Iterator[Attended]:
        runs = run([self.question(row) for row in rows if len(row)])
        for row in rows:
            logits, weights, parts = np.zeros(self.outputs, np.float32), np.zeros((1, 0)), None
            if len(row):
                logits, layers, parts = next(runs)
                weights = layers[self.layer]
            yield Attended(self.kept(row), logits, aim(logits), [weights], (), contributions=parts)

    def path_gradients(
        self, row: IntArray, scales: FloatArray, direction: FloatArray
    ) -> tuple[FloatArray, FloatArray]:
        words = unmarked(row[self.kept(row)]).sides > 0
        found = list(self.answering.gated(self.question(row), words, scales, direction))
        logits, _, slopes = map(np.array, zip(*found, strict=True))
        slopes[scales == 0] = 0  # a gate is flat there, and a norm leaps from a vector of zeros
        return logits @ direction, slopes

    def head_effects(self, row: IntArray, direction: FloatArray, progress: Progress) -> FloatArray:
        return self.transformer.effects(self.question(row), direction, progress, self.even)

    def kept(self, row: IntArray) -> IntArray:
        if len(row) <= (most := self.transformer.max_tokens):
            return np.arange(len(row))
        sides = unmarked(row).sides
        added, *texts = (np.flatnonzero(sides == side) for side in range(3))
        subwords = self.transformer.tokenizer
        parts = map(subwords.part, subwords.shares(map(len, texts), most - len(added)))
        read = (text[part] for text, part in zip(texts, parts, strict=True))
        return np.sort(np.concatenate([added, *read]))

    def width(self, length: int) -> int:
        return max(1, min(length, self.transformer.max_tokens))

    def faults(self, length: int) -> Iterator[str]:
        if self.layer % self.layers != self.layers - 1:
            yield f"The attention shown is that of layer {self.layer}, not of the last."
        if self.even:
            yield EVEN

    def maps(self, tokens: Tokens) -> AttentionMaps:
        kept = self.kept(tokens.ids)
        cut = np.setdiff1d(np.arange(len(tokens)), kept)
        unread = tokens.text[tokens.spans[cut[0]][0] : tokens.spans[cut[-1]][1]] if len(cut) else ""
        tokens = tokens.take(kept)
        maps = self.transformer.attend(replace(tokens, ids=unmarked(tokens.ids).ids, unread=unread))
        if not self.even:
            return maps
        even = (maps.visibles / maps.visibles.sum(-1, keepdims=True)).astype(np.float32)
        return replace(maps, weights=np.broadcast_to(even[:, None], maps.weights.shape))

    def coloured_by(self, layer: int) -> "FineTuned":
        return replace(self, layer=layer)

    def evenly(self) -> "FineTuned":
        return replace(self, even=True)

    def save(self, path: str | PathLike[str], facts: dict[str, Any]) -> None:
        self.write(path, facts)

    @property
    def answering(self) -> Answers:
        return self.transformer.answering(self.even)

    def question(self, row: IntArray) -> Question:
        ids, _, segments = unmarked(row[self.kept(row)])
        visible = masks.visible(len(ids), len(ids), "causal" if self.transformer.causal else None)
        return self.transformer.question(self.transformer.inputs(ids, segments, visible))
