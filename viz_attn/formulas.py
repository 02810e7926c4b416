"""The formulas of attention pooling that are in circulation, as plain data.

Several have the same tensors, and no file records a layer's code, so its owner must say which.
"""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Formula:
    """A state h scores inside(before(h)·W + b), and the output is after(Σ weight × value)."""

    title: str
    projects: bool = False  # W is a matrix, and a learned vector u makes one score of the result
    before: str = "linear"
    inside: str = "linear"
    scaled: bool = False  # the score is divided by the root of u's size
    sums_keys: bool = False  # the values are h·W + b, not h
    after: str = "linear"
    called: str = ""  # matches the names that such a layer often has

    @property
    def score(self) -> str:
        score = applied(self.inside, f"{applied(self.before, 'h')}·W + b")
        if self.projects:
            score = f"({score})·u" if self.inside == "linear" else f"{score}·u"
        return score + " / √k" * self.scaled

    @property
    def value(self) -> str:
        return "h·W + b" if self.sums_keys else "h"

    def __str__(self) -> str:
        ending = "" if self.after == "linear" else f", then {self.after}"
        return f"{self.title}: scores {self.score}, sums {self.value}{ending}"


FORMULAS = {
    "raffel": Formula("Raffel", inside="tanh", called="raffel"),
    "linear": Formula("Linear", called="weighted"),  # DeepMoji's AttentionWeightedAverage
    "relu": Formula("ReLU", inside="relu"),
    "zhou": Formula("Zhou", before="tanh", after="tanh"),
    "tanh_first": Formula("Tanh first", before="tanh"),
    "key_query": Formula("Key/query", projects=True, sums_keys=True, called="keyquery"),
    # Yang et al. (2016)
    "context": Formula("Context", projects=True, inside="tanh", called="context|attlayer|hier"),
    "context_linear": Formula("Linear context", projects=True),
    "context_relu": Formula("ReLU context", projects=True, inside="relu"),
    "context_scaled": Formula("Scaled context", projects=True, inside="relu", scaled=True),
}


def applied(function: str, argument: str) -> str:
    return argument if function == "linear" else f"{function}({argument})"


def typeset(written: str) -> str:
    """A score or a value, in LaTeX."""
    named = re.sub(r"tanh|relu", r"\\operatorname{\g<0>}", re.sub(r"\bh\b", "h_t", written))
    return named.replace("·", r" \cdot ").replace("√k", r"\sqrt{k}")
