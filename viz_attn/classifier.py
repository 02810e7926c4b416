"""A classifier of texts: a tokenizer, a network and the names of its classes."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from viz_attn import trust
from viz_attn.arrays import FloatArray, IntArray
from viz_attn.errors import InputError
from viz_attn.explain import Study
from viz_attn.files.saved import FORMAT, write_keras
from viz_attn.keras_words import KerasWords
from viz_attn.limits import limit
from viz_attn.output import Sigmoids, Softmax
from viz_attn.results import Explanation, TrustCheck
from viz_attn.tokens import Span, Subwords, Tokenizer, Tokens

if TYPE_CHECKING:
    from viz_attn.nn.classifier import BiRNNAttention
    from viz_attn.nn.runner import Runner

TOKENIZERS: dict[str, Any] = {"Subwords": Subwords, "KerasWords": KerasWords}
BATCH_TOKENS = 16_384  # bounds the memory of one run


@dataclass(frozen=True, eq=False)
class Classifier:
    network: "BiRNNAttention"
    tokenizer: Tokenizer
    class_names: tuple[str, ...]
    padding: Literal["pre", "post"] = "post"
    truncating: Literal["pre", "post"] = "post"
    trained_to_agree: bool = False  # its attention was trained toward leave-one-out
    unchecked: bool = False  # it rests on settings that no example has confirmed
    even: bool = False  # a mean takes the place of its attention

    def predict(self, texts: Iterable[str]) -> FloatArray:
        """Probabilities (texts, classes)."""
        if isinstance(texts, str):
            raise InputError("predict takes a list of texts. For one text, pass [text].")
        rows = [self.cut(self.tokenizer.encode(text).ids) for text in texts]
        return self.output.probabilities(self.logits(rows))

    def explain(self, text: str, label: str | None = None) -> Explanation:
        """The prediction, where the pooling looked, and what each token contributed.

        `label` picks one of several independent labels.
        """
        everything = self.tokenizer.encode(text)
        if not text.strip():
            raise InputError("There is no text to read. Type a sentence.")
        tokens = everything.take(self.fed(everything.ids))
        if all(start == end for start, end in tokens.spans):
            raise InputError("The model knows nothing in this text. Try some ordinary words.")
        ids = self.pad([everything.ids])[0]
        fed = ids != 0
        weights, values = self.runner.attend(ids)  # (T,), (T, width)
        pooled = weights @ values
        logits = self.runner.decide(pooled)
        prediction, direction = self.output.predict(logits, label)
        slope, bias = self.runner.slope(pooled, direction)
        contributions = weights * (values @ slope)
        return Explanation(
            text=text,
            tokens=tokens.labels,
            spans=tokens.spans,
            unknown=tokens.unknown,
            read=self.read(everything),
            class_names=self.class_names,
            probabilities=self.output.probabilities(logits),
            prediction=prediction,
            confidence=float(self.output.confidence(logits, direction)),
            logits=logits,
            direction=direction,
            margin=float(logits @ direction),
            attention=weights[fed],
            padding_attention=float(weights[~fed].sum()),
            contributions=contributions[fed],
            padding_contribution=float(contributions[~fed].sum()),
            bias=float(bias),
        )

    def study(self, text: str, label: str | None = None) -> Study:
        """The explanation, with leave-one-out and integrated gradients on request."""
        return Study(self, text, label)

    def check(self, text: str, label: str | None = None) -> TrustCheck:
        """Whether the most-attended words are the ones that change the prediction."""
        return trust.check(self.study(text, label))

    @cached_property
    def evenly(self) -> "Classifier":
        """The same model with its attention spread evenly, to see how much attention matters."""
        return replace(self, even=True)

    @property
    def output(self) -> Softmax | Sigmoids:
        kinds: dict[str, Any] = {"softmax": Softmax, "sigmoid": Sigmoids}
        return kinds[self.network.architecture.last_activation](self.class_names)

    @property
    def independent_labels(self) -> bool:
        """Several sigmoids: the probabilities don't add up to 1."""
        return isinstance(self.output, Sigmoids) and self.network.architecture.classes > 1

    def save(self, path: str | PathLike[str]) -> None:
        """Write one self-contained .keras file. A file already there is replaced only when done."""
        self.network.metadata = json.dumps(
            {
                "format": FORMAT,
                "tokenizer": {type(self.tokenizer).__name__: self.tokenizer.get_config()},
                "class_names": self.class_names,
                "padding": self.padding,
                "truncating": self.truncating,
                "trained_to_agree": self.trained_to_agree,
                "unchecked": self.unchecked,
            }
        )
        write_keras(self.network, path)

    @classmethod
    def restore(cls, network: "BiRNNAttention") -> "Classifier":
        """The classifier that `save` recorded in this network."""
        saved = json.loads(network.metadata)
        del saved["format"]  # a user's file has been checked by now
        [(kind, config)] = saved.pop("tokenizer").items()
        return cls(network, TOKENIZERS[kind](**config), tuple(saved.pop("class_names")), **saved)

    # From ids to logits

    @cached_property
    def runner(self) -> "Runner":
        from viz_attn.nn.runner import Runner

        return Runner(self.network, self.even)

    @property
    def most_tokens(self) -> int:
        most = limit("classifier_tokens")
        return min(most, self.network.architecture.maxlen or most)

    def cut(self, row: IntArray) -> IntArray:
        return row[: self.most_tokens] if self.truncating == "post" else row[-self.most_tokens :]

    def fed(self, ids: IntArray) -> IntArray:
        """The positions of the ids that are neither cut off nor taken for padding."""
        kept = self.cut(np.arange(len(ids)))
        return kept[ids[kept] != 0]

    def read(self, tokens: Tokens) -> Span:
        """The stretch of the text that is not cut off."""
        if len(tokens) <= self.most_tokens:
            return 0, len(tokens.text)
        if self.truncating == "post":
            return 0, tokens.spans[self.most_tokens - 1][1]
        return tokens.spans[-self.most_tokens][0], len(tokens.text)

    def width(self, length: int) -> int:
        """How many ids a text of this many tokens is fed as."""
        architecture = self.network.architecture
        if architecture.maxlen and architecture.sees_padding:
            return architecture.maxlen
        return max(1, min(length, self.most_tokens))

    def pad(self, rows: Sequence[IntArray]) -> IntArray:
        """Cut and pad rows of ids to one width: (rows, T)."""
        batch = np.zeros((len(rows), self.width(max(map(len, rows)))), np.int32)
        for padded, row in zip(batch, map(self.cut, rows), strict=True):
            start = 0 if self.padding == "post" else len(padded) - len(row)
            padded[start : start + len(row)] = row
        return batch

    def logits(self, rows: Sequence[IntArray]) -> FloatArray:
        """Rows of ids, of any lengths → (rows, outputs)."""
        logits = np.empty((len(rows), self.network.architecture.classes), np.float32)
        for batch in self.batches(rows):
            logits[batch] = self.runner.logits(self.pad([rows[i] for i in batch]))
        return logits

    def batches(self, rows: Sequence[IntArray]) -> Iterator[IntArray]:
        """Row numbers, grouped by length so that little is padding."""
        waiting = np.argsort([-len(row) for row in rows], kind="stable")
        while len(waiting):
            size = max(1, BATCH_TOKENS // self.width(len(rows[waiting[0]])))
            yield waiting[:size]
            waiting = waiting[size:]
