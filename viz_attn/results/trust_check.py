"""Whether a text's attention can be believed, and the test that says so."""

from dataclasses import dataclass
from typing import Literal

from viz_attn.arrays import FloatArray, IntArray

Verdict = Literal["yes", "partly", "no", "undecided", "too short"]


@dataclass(frozen=True, eq=False)
class Deletion:
    """What is left of the prediction as words are deleted in one method's order."""

    words: tuple[str, ...]  # in that order; none for random, which is a mean over orders
    counts: IntArray  # (points,) words deleted, from 0
    probabilities: FloatArray  # (points,)
    margins: FloatArray  # (points,)


@dataclass(frozen=True, eq=False)
class TrustCheck:
    verdict: Verdict  # are the most-attended words the ones that change the prediction?
    sentence: str
    word_count: int
    curves: dict[str, Deletion]  # by measure, and "random"
    tested: int  # the point of each curve where a fifth of the words is gone
    tau: float | None  # Kendall's, between attention and |leave-one-out|
    tau_words: int  # fewer than word_count when a long text was sampled
    remark: str = ""  # on how the model came by its attention

    @property
    def best(self) -> str:
        """The measure whose top words did the most. A text that is too short has none."""
        return best_of(self.curves, self.tested)


def best_of(curves: dict[str, Deletion], at: int) -> str:
    measures = (name for name in curves if name != "random")
    return min(measures, key=lambda name: curves[name].margins[at], default="")
