"""How a training run is going, or went: plain, frozen data."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from viz_attn.arrays import BoolArray
from viz_attn.results.explanation import Explanation

Ending = Literal["finished", "no longer improving", "stopped"]


@dataclass(frozen=True)
class Score:
    accuracy: float
    balanced_accuracy: float  # the mean over classes, so that a small one counts as much
    beats_chance: bool


@dataclass(frozen=True)
class Check:
    """The model at one moment, on the validation rows and on the rows that it has just learned."""

    epoch: float
    score: Score
    loss: float
    training_accuracy: float | None = None
    training_loss: float | None = None


@dataclass(frozen=True, eq=False)
class Report:
    training_rows: int
    validation_rows: int
    majority: str  # the commonest class in training
    baseline: Score  # of always answering it
    notes: tuple[str, ...]  # rows that were skipped or cut
    epochs: int  # at most
    example_label: str
    epoch: float = 0.0
    seconds: float = 0.0
    seconds_left: float | None = None  # at most
    checks: tuple[Check, ...] = ()
    example: Explanation | None = None  # of one validation text
    ending: Ending | None = None

    @property
    def best(self) -> Check:
        """The model that is kept. A few held-out rows can flatter one that has barely begun."""
        return min(self.checks, key=lambda check: (check.epoch < 1, check.loss))

    @property
    def learned(self) -> bool:
        return self.best.score.beats_chance and self.best.score.accuracy > self.baseline.accuracy

    @property
    def summary(self) -> str:
        doubt = " That could be chance: this model may have learned nothing."
        return self.comparison + ("" if self.learned else doubt)

    @property
    def comparison(self) -> str:
        score, baseline = self.best.score, self.baseline
        text = (
            f"{score.accuracy:.1%} right on {self.validation_rows:,} held-out rows. "
            f"Always answering “{self.majority}” gets {baseline.accuracy:.1%}."
        )
        if abs(baseline.accuracy - baseline.balanced_accuracy) > 0.05:
            text += (
                f" Averaged over the classes, it is {score.balanced_accuracy:.1%} "
                f"against {baseline.balanced_accuracy:.1%}."
            )
        return text


def score(truth: BoolArray, answers: BoolArray) -> Score:
    """Both are (rows, classes). With several labels to a row, all of them must be right."""
    right = (truth == answers).all(1)
    packed = np.packbits(truth, 1)
    _, kinds, sizes = np.unique(packed, axis=0, return_inverse=True, return_counts=True)
    balanced, chance = float(np.mean(np.bincount(kinds, right) / sizes)), 1 / len(sizes)
    # Answers that ignore the text score `chance` on average. The best of many checks is kept,
    # so the usual two standard errors would be too kind.
    error = chance * math.sqrt(chance * (1 - chance) * (1 / sizes).sum())
    return Score(float(right.mean()), balanced, balanced > chance + 2.5 * error)


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{math.ceil(seconds)} s"
    return f"{seconds / 60:.0f} min" if seconds < 5_400 else f"{seconds / 3_600:.1f} h"
