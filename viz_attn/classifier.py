"""A classifier of texts: a tokenizer, a network and the names of its classes."""

import json
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from viz_attn.arrays import FloatArray, IntArray
from viz_attn.errors import InputError
from viz_attn.keras_words import KerasWords
from viz_attn.limits import limit
from viz_attn.results import Explanation
from viz_attn.tokens import Subwords, Tokenizer, Tokens

if TYPE_CHECKING:
    from viz_attn.nn.classifier import BiRNNAttention
    from viz_attn.nn.runner import Runner

FORMAT = 1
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

    def predict(self, texts: Iterable[str]) -> FloatArray:
        """Probabilities (texts, classes)."""
        if isinstance(texts, str):
            raise InputError("predict takes a list of texts. For one text, pass [text].")
        return self.probabilities(self.logits([self.tokenizer.encode(t).ids for t in texts]))

    def explain(self, text: str, label: str | None = None, even: bool = False) -> Explanation:
        """The prediction, where the pooling looked, and what each token contributed.

        `label` picks one of several independent labels. `even` replaces the attention by a mean.
        """
        everything = self.tokenizer.encode(text)
        if not text.strip():
            raise InputError("There is no text to read. Type a sentence.")
        tokens, read = self.window(everything)
        if all(start == end for start, end in tokens.spans):
            raise InputError("The model knows nothing in this text. Try some ordinary words.")
        ids = self.pad([everything.ids])[0]
        fed = ids != 0
        weights, values = self.runner.attend(ids)  # (T,), (T, width)
        if even:
            visible = fed | (not self.network.architecture.attention_skips_padding)
            weights = (visible / visible.sum()).astype(np.float32)
        pooled = weights @ values
        logits = self.runner.decide(pooled)
        prediction, direction = self.judge(logits, label)
        slope, bias = self.runner.slope(pooled, direction)
        contributions = weights * (values @ slope)
        return Explanation(
            text=text,
            tokens=tokens.labels,
            spans=tokens.spans,
            unknown=tokens.unknown,
            read=read,
            class_names=self.class_names,
            probabilities=self.probabilities(logits),
            prediction=prediction,
            confidence=float(self.confidence(logits, direction)),
            direction=direction,
            margin=float(logits @ direction),
            attention=weights[fed],
            padding_attention=float(weights[~fed].sum()),
            contributions=contributions[fed],
            padding_contribution=float(contributions[~fed].sum()),
            bias=float(bias),
        )

    def save(self, path: str | PathLike[str]) -> None:
        """Write one self-contained .keras file. A file already there is replaced only when done."""
        path = Path(path)
        if path.suffix != ".keras":
            raise InputError(f"A model is saved as a .keras file, not as {path.name}.")
        self.network.metadata = json.dumps(
            {
                "format": FORMAT,
                "tokenizer": {type(self.tokenizer).__name__: self.tokenizer.get_config()},
                "class_names": self.class_names,
                "padding": self.padding,
                "truncating": self.truncating,
                "trained_to_agree": self.trained_to_agree,
            }
        )
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            self.network.save(Path(folder, path.name))
            Path(folder, path.name).replace(path)

    @classmethod
    def restore(cls, network: "BiRNNAttention") -> "Classifier":
        """The classifier that `save` recorded in this network."""
        saved = json.loads(network.metadata)
        if (version := saved.pop("format")) != FORMAT:
            raise InputError(f"This model has format {version}. Upgrade viz-attn to open it.")
        [(kind, config)] = saved.pop("tokenizer").items()
        return cls(network, TOKENIZERS[kind](**config), tuple(saved.pop("class_names")), **saved)

    # From ids to logits

    @cached_property
    def runner(self) -> "Runner":
        from viz_attn.nn.runner import Runner

        return Runner(self.network)

    @property
    def most_tokens(self) -> int:
        most = limit("classifier_tokens")
        return min(most, self.network.architecture.maxlen or most)

    def cut(self, row: IntArray) -> IntArray:
        return row[: self.most_tokens] if self.truncating == "post" else row[-self.most_tokens :]

    def window(self, tokens: Tokens) -> tuple[Tokens, tuple[int, int]]:
        """The tokens that are fed, and the stretch of the text that was not cut off."""
        kept = self.cut(np.arange(len(tokens)))
        start, end = 0, len(tokens.text)
        if len(kept) < len(tokens):
            start = tokens.spans[kept[0]][0] if self.truncating == "pre" else start
            end = tokens.spans[kept[-1]][1] if self.truncating == "post" else end
        return tokens.take(kept[tokens.ids[kept] != 0]), (start, end)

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

    # From logits to a prediction

    @property
    def independent_labels(self) -> bool:
        """Several sigmoids: the probabilities don't add up to 1."""
        architecture = self.network.architecture
        return architecture.last_activation == "sigmoid" and architecture.classes > 1

    def probabilities(self, logits: FloatArray) -> FloatArray:
        if self.independent_labels:
            return sigmoid(logits)
        if logits.shape[-1] == 1:
            return sigmoid(np.concatenate([-logits, logits], -1))
        return np.exp(logits - np.logaddexp.reduce(logits, -1, keepdims=True))

    def judge(self, logits: FloatArray, label: str | None) -> tuple[str, FloatArray]:
        """The prediction, and the direction in the logits along which its margin is measured."""
        if label is not None and not (self.independent_labels and label in self.class_names):
            raise InputError(f"{label!r} is not an independent label of this model.")
        direction = np.zeros_like(logits)
        if self.network.architecture.last_activation == "softmax":
            best, runner_up = np.argsort(-logits, kind="stable")[:2]
            direction[[best, runner_up]] = 1, -1
            return self.class_names[best], direction
        chosen = logits.argmax() if label is None else self.class_names.index(label)
        on = bool(logits[chosen] > 0)
        direction[chosen] = 1 if on else -1
        if self.independent_labels:
            return ("" if on else "not ") + self.class_names[chosen], direction
        return self.class_names[on], direction

    def confidence(self, logits: FloatArray, direction: FloatArray) -> FloatArray:
        """The probability of the prediction that `direction` belongs to: (..., outputs) → (...)."""
        if self.network.architecture.last_activation == "softmax":
            return self.probabilities(logits)[..., direction.argmax()]
        return sigmoid(logits @ direction)


def sigmoid(x: FloatArray) -> FloatArray:
    return np.exp(-np.logaddexp(0, -x))
