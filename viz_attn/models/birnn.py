"""The BiRNN with attention pooling, as a kind of model. Id 0 is its padding."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np

from viz_attn.arrays import FloatArray, IntArray
from viz_attn.files.saved import FORMAT, write_keras
from viz_attn.formulas import FORMULAS, applied, typeset
from viz_attn.models.padded import EVEN, PaddedModel, Side, tanh_limit
from viz_attn.models.protocol import Aim, Attended
from viz_attn.results.stages import Stages
from viz_attn.text.keras_words import KerasWords
from viz_attn.text.tokens import Subwords, Tokenizer

if TYPE_CHECKING:
    from viz_attn.nn.classifier import BiRNNAttention
    from viz_attn.nn.runner import Runner

TOKENIZERS: dict[str, Any] = {"Subwords": Subwords, "KerasWords": KerasWords}  # as files name them
SAVED = ("padding", "truncating", "trained_to_agree")
BATCH_ROWS = 32  # two whole groups for the runner
SHORT_ROW = 512  # tokens; shorter rows go in larger batches, of the same memory
DESCRIPTION = r"""
A recurrent network reads the tokens in both directions, and leaves a state $h_t$ at each.
Attention pooling scores the states and sums them into one vector $p$, which dense layers classify.

$$
a = \operatorname{softmax}_t\big(%s\big) \qquad v_t = %s \qquad p = %s
$$
"""


@dataclass(eq=False)
class BiRNNModel(PaddedModel):
    network: "BiRNNAttention"
    tokenizer: Tokenizer
    padding: Side = "post"
    truncating: Side = "post"
    trained_to_agree: bool = False
    even: bool = False  # a mean takes the place of its attention

    staged = True

    def __post_init__(self) -> None:
        self.architecture = a = self.network.architecture
        self.outputs, self.activation = a.classes, a.last_activation
        self.maxlen, self.sees_padding = a.maxlen, a.sees_padding
        formula = FORMULAS[a.pooling]
        parts = formula.score, formula.value, applied(formula.after, r"\sum_t a_t v_t")
        self.description = DESCRIPTION % tuple(map(typeset, parts))

    def logits(self, rows: Sequence[IntArray]) -> FloatArray:
        logits = np.empty((len(rows), self.outputs), np.float32)
        for batch in self.batches(rows):
            logits[batch] = self.runner.logits(self.pad([rows[i] for i in batch]))
        return logits

    def attend(self, rows: Sequence[IntArray], aim: Aim) -> list[Attended]:
        found = {}
        for batch in self.batches(rows):
            ids = self.pad([rows[i] for i in batch])
            weights, values = self.runner.attend(ids)  # (B, T), (B, T, width)
            pooled = (weights[:, None] @ values)[:, 0]
            logits = self.runner.decide(pooled)
            directions = [aim(row) for row in logits]
            by_pooled, biases = self.runner.slope(pooled, directions)
            slopes = (values @ by_pooled[..., None])[..., 0]
            for b, i in enumerate(batch.tolist()):
                width = self.width(len(rows[i]))
                own = slice(width) if self.padding == "post" else slice(-width, None)
                places = self.places(rows[i], ids[b, own])
                maps = [weights[b, own]], [slopes[b, own]]
                found[i] = Attended(places, logits[b], directions[b], *maps, float(biases[b]))
        return [found[i] for i in range(len(rows))]

    def path_gradients(
        self, row: IntArray, scales: FloatArray, direction: FloatArray
    ) -> tuple[FloatArray, FloatArray]:
        return self.runner.path_gradients(self.pad([row])[0], scales, direction)

    def faults(self, length: int) -> Iterator[str]:
        architecture, width = self.architecture, self.width(length)
        if self.even:
            yield EVEN
        if architecture.rnn_reads_padding and length < width:
            count = width - length
            yield f"Its recurrent layer reads the {count:,} padding ids as if they were words."
        if architecture.pooling == "raffel" and not self.even:
            yield from tanh_limit(length if architecture.attention_skips_padding else width)
        if architecture.position_bias and not self.even:
            yield (
                f"A bias for each position favours some places, and fixes the length at {width:,}."
            )

    def without_each(self, row: IntArray, owners: IntArray, words: IntArray) -> FloatArray | None:
        """A deleted word lets in as many cut-off tokens as it had, so words go by their size."""
        if not (self.runner.shares_states and row.all()):
            return None
        widths = np.minimum(self.most_tokens + np.bincount(owners)[words], len(row))
        logits = np.empty((len(words), self.outputs), np.float32)
        for width in np.unique(widths):
            read = slice(width) if self.truncating == "post" else slice(-width, None)
            alike = widths == width
            logits[alike] = self.runner.without_each(row[read], owners[read], words[alike])
        return logits

    def prepare_for_typing(self) -> None:
        self.runner.follows_keys = True
        self.runner.attend(self.pad([np.ones(1, np.int32)]))

    def stages(self, row: IntArray) -> Stages:
        a, arrays = self.architecture, self.run_in_stages(self.pad([row]))
        cells = [cell.split("_")[0].upper() for cell in a.each("cell")]
        facts = cells, a.attention_skips_padding, FORMULAS[a.pooling].sums_keys, self.even
        return Stages(*arrays, *facts)

    def parameters(self) -> list[FloatArray]:
        return self.network.get_weights()

    def evenly(self) -> "BiRNNModel":
        return replace(self, even=True)

    def save(self, path: str | PathLike[str], facts: dict[str, Any]) -> None:
        tokenizer = {type(self.tokenizer).__name__: self.tokenizer.get_config()}
        own = {"format": FORMAT, "tokenizer": tokenizer} | {n: getattr(self, n) for n in SAVED}
        self.network.metadata = json.dumps(own | facts)
        write_keras(path, self.network.save)

    @classmethod
    def restore(cls, network: "BiRNNAttention") -> tuple["BiRNNModel", dict[str, Any]]:
        """The model and the facts that `save` recorded in this network."""
        facts = json.loads(network.metadata)
        del facts["format"]  # a user's file has been checked by now
        [(kind, config)] = facts.pop("tokenizer").items()
        own = {name: facts.pop(name) for name in SAVED if name in facts}
        return cls(network, TOKENIZERS[kind](**config), **own), facts

    @cached_property
    def runner(self) -> "Runner":
        from viz_attn.nn.runner import Runner

        return Runner(self.network, self.even)

    @cached_property
    def run_in_stages(self) -> Callable[..., tuple[Any, Any, Any, Any, Any]]:
        from viz_attn.nn.stages import staged

        return staged(self.network, self.even)

    def batches(self, rows: Sequence[IntArray]) -> Iterator[IntArray]:
        """Row numbers, grouped by length so that little is padding."""
        waiting = np.argsort([-len(row) for row in rows], kind="stable")
        while len(waiting):
            size = BATCH_ROWS * max(1, SHORT_ROW // self.width(len(rows[waiting[0]])))
            yield waiting[:size]
            waiting = waiting[size:]
