"""A classifier of texts: a tokenizer, a network and the names of its classes."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from viz_attn.arrays import FloatArray, IntArray
from viz_attn.errors import InputError
from viz_attn.explain import trust
from viz_attn.explain.study import Study
from viz_attn.files.saved import FORMAT, write_keras
from viz_attn.models.output import Sigmoids, Softmax
from viz_attn.results.explanation import Explanation, TrustCheck
from viz_attn.settings import limit
from viz_attn.text.keras_words import KerasWords
from viz_attn.text.tokens import Span, Subwords, Tokenizer, Tokens

if TYPE_CHECKING:
    from viz_attn.nn.classifier import BiRNNAttention
    from viz_attn.nn.runner import Runner

TOKENIZERS: dict[str, Any] = {"Subwords": Subwords, "KerasWords": KerasWords}
BATCH_ROWS = 32  # two whole groups for the runner
SHORT_ROW = 512  # tokens; shorter rows go in larger batches, of the same memory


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
        rows = self.tokenizer.encode_many(list(texts)).rows
        return self.output.probabilities(self.logits(rows))

    def explain(self, text: str, label: str | None = None) -> Explanation:
        """The prediction, where the pooling looked, and what each token contributed.

        `label` picks one of several independent labels.
        """
        [explanation] = self.explain_many([text], label)
        if not text.strip():
            raise InputError("There is no text to read. Type a sentence.")
        if explanation is None:
            raise InputError("The model knows nothing in this text. Try some ordinary words.")
        return explanation

    def explain_many(
        self, texts: Sequence[str], label: str | None = None
    ) -> list[Explanation | None]:
        """As `explain`, in batches. None stands for a text in which the model reads nothing."""
        encoded = [self.tokenizer.encode(text) for text in texts]
        explanations: list[Explanation | None] = [None] * len(texts)
        for batch in self.batches([tokens.ids for tokens in encoded]):
            found = self._explain_batch([encoded[i] for i in batch], label)
            for i, explanation in zip(batch, found, strict=True):
                if any(start < end for start, end in explanation.spans):
                    explanations[i] = explanation
        return explanations

    def _explain_batch(self, texts: Sequence[Tokens], label: str | None) -> Iterator[Explanation]:
        output, ids = self.output, self.pad([tokens.ids for tokens in texts])
        weights, values = self.runner.attend(ids)  # (B, T), (B, T, width)
        pooled = (weights[:, None] @ values)[:, 0]
        logits = self.runner.decide(pooled)
        predictions, directions = zip(*(output.predict(row, label) for row in logits), strict=True)
        slopes, biases = self.runner.slope(pooled, directions)
        contributions = weights * (values @ slopes[..., None])[..., 0]
        probabilities = output.probabilities(logits)
        for i, (everything, fed) in enumerate(zip(texts, ids != 0, strict=True)):
            tokens = everything.take(self.fed(everything.ids))
            yield Explanation(
                text=tokens.text,
                tokens=tokens.labels,
                spans=tokens.spans,
                unknown=tokens.unknown,
                read=self.read(everything),
                class_names=self.class_names,
                probabilities=probabilities[i],
                prediction=predictions[i],
                confidence=float(output.confidence(logits[i], directions[i])),
                logits=logits[i],
                direction=directions[i],
                margin=float(logits[i] @ directions[i]),
                attention=weights[i, fed],
                padding_attention=float(weights[i, ~fed].sum()),
                contributions=contributions[i, fed],
                padding_contribution=float(contributions[i, ~fed].sum()),
                bias=float(biases[i]),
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
            size = BATCH_ROWS * max(1, SHORT_ROW // self.width(len(rows[waiting[0]])))
            yield waiting[:size]
            waiting = waiting[size:]
