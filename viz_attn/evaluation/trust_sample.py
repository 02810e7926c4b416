"""The trust check, over a sample of a table."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from viz_attn.arrays import IntArray
from viz_attn.errors import InputError
from viz_attn.evaluation.table_pass import TablePass
from viz_attn.explain.classifier import Classifier
from viz_attn.results.trust_check import TrustCheck, Verdict
from viz_attn.text.wording import counted


@dataclass(frozen=True, eq=False)
class TrustSummary:
    rows: dict[Verdict, list[int]]  # the texts that got each verdict
    falls: dict[str, float]  # by measure: the mean fall in probability without its top fifth
    tau: float | None  # the mean of Kendall's τ

    @property
    def counts(self) -> Counter[Verdict]:
        return Counter({verdict: len(rows) for verdict, rows in self.rows.items()})

    @property
    def sentence(self) -> str:
        counts = self.counts
        decided, all_ = counts["yes"] + counts["partly"] + counts["no"], counts.total()
        if not decided:
            return f"Of {counted(all_, 'text')} checked, none is long and clear enough to tell."
        return (
            f"Attention points at what matters in {counts['yes']} of the "
            f"{counted(decided, 'text')} where one can tell, out of {all_} checked."
        )


class TrustSample(TablePass):
    characters = 1_000
    OVERHEAD = 100
    most = 100

    def __init__(self, classifier: Classifier, texts: Sequence[str]) -> None:
        super().__init__(classifier, texts)
        self._checks: dict[int, TrustCheck] = {}

    def work(self, rows: IntArray, texts: list[str]) -> None:
        for row, text in zip(rows.tolist(), texts, strict=True):
            with suppress(InputError):  # it knows no word of the text
                self._checks[row] = self.classifier.check(text)

    def summary(self) -> TrustSummary:
        """Of the texts that are done. Measures are compared only if every text has them."""
        checks = {row: self._checks.get(row) for row in self.rows.tolist()}
        rows: dict[Verdict, list[int]] = {}
        for row, check in checks.items():
            rows.setdefault(check.verdict if check else "too short", []).append(row)
        tested = [check for check in checks.values() if check and check.curves]
        falls = {
            name: float(np.mean([fall(check, name) for check in tested]))
            for name in (tested[0].curves if tested else [])
            if all(name in check.curves for check in tested)
        }
        taus = [check.tau for check in tested if check.tau is not None]
        return TrustSummary(rows, falls, float(np.mean(taus)) if taus else None)


def fall(check: TrustCheck, measure: str) -> float:
    probabilities = check.curves[measure].probabilities
    return probabilities[0] - probabilities[check.tested]
