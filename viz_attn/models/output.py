"""From logits (..., outputs) to probabilities, a prediction and its margin."""

from dataclasses import dataclass

import numpy as np

from viz_attn.arrays import FloatArray
from viz_attn.errors import InputError


@dataclass(frozen=True)
class Softmax:
    """One class out of several. The margin is its logit less the runner-up's."""

    names: tuple[str, ...]

    def probabilities(self, logits: FloatArray) -> FloatArray:
        logits = logits.astype(float)  # float32 rounds 0.99999999 to 1
        return np.exp(logits - np.logaddexp.reduce(logits, -1, keepdims=True))

    def aim(self, logits: FloatArray, label: str | None = None) -> FloatArray:
        """The direction in the logits along which the prediction's margin lies."""
        if label is not None:
            raise InputError("Only a model with several sigmoids has labels to pick from.")
        best, runner_up = np.argsort(-logits, kind="stable")[:2]
        direction = np.zeros_like(logits)
        direction[[best, runner_up]] = 1, -1
        return direction

    def prediction(self, direction: FloatArray) -> str:
        return self.names[direction.argmax()]

    def confidence(self, logits: FloatArray, direction: FloatArray) -> FloatArray:
        """The probability that these logits give to the prediction of that direction."""
        return self.probabilities(logits)[..., direction.argmax()]

    def margin(self, logits: FloatArray, direction: FloatArray) -> FloatArray:
        best = direction.argmax()
        return logits[..., best] - np.delete(logits, best, -1).max(-1)


@dataclass(frozen=True)
class Sigmoids:
    """Independent labels, or two classes on one output. The margin is a logit, signed."""

    names: tuple[str, ...]

    def probabilities(self, logits: FloatArray) -> FloatArray:
        return sigmoid(np.concatenate([-logits, logits], -1) if logits.shape[-1] == 1 else logits)

    def aim(self, logits: FloatArray, label: str | None = None) -> FloatArray:
        if len(logits) == 1:  # the same as a softmax over 0 and the logit
            return Softmax(self.names).aim(np.pad(logits, (1, 0)), label)[1:]
        at, direction = chosen(self.names, logits, label), np.zeros_like(logits)
        direction[at] = 1 if logits[at] > 0 else -1
        return direction

    def prediction(self, direction: FloatArray) -> str:
        on = bool(direction.sum() > 0)
        if len(direction) == 1:
            return self.names[on]
        return ("" if on else "not ") + self.names[abs(direction).argmax()]

    def confidence(self, logits: FloatArray, direction: FloatArray) -> FloatArray:
        return sigmoid(self.margin(logits, direction))

    def margin(self, logits: FloatArray, direction: FloatArray) -> FloatArray:
        return logits @ direction


@dataclass(frozen=True)
class Scores:
    """A regression's. A score stands in for a probability, and is its own margin."""

    names: tuple[str, ...]

    def probabilities(self, logits: FloatArray) -> FloatArray:
        return logits.astype(float)

    def aim(self, logits: FloatArray, label: str | None = None) -> FloatArray:
        return np.eye(len(logits), dtype=logits.dtype)[chosen(self.names, logits, label)]

    def prediction(self, direction: FloatArray) -> str:
        return self.names[direction.argmax()]

    def margin(self, logits: FloatArray, direction: FloatArray) -> FloatArray:
        return logits @ direction

    confidence = margin


def chosen(names: tuple[str, ...], logits: FloatArray, label: str | None) -> int:
    if label is not None and label not in names:
        raise InputError(f"There is no label {label!r}. Choose from {', '.join(names)}.")
    return int(logits.argmax()) if label is None else names.index(label)


Output = Softmax | Sigmoids | Scores
OUTPUTS: dict[str, type[Output]] = {"softmax": Softmax, "sigmoid": Sigmoids, "linear": Scores}


def sigmoid(x: FloatArray) -> FloatArray:
    return np.exp(-np.logaddexp(0, -x.astype(float)))
