"""Texts with the probabilities that the user's own model gave them."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from typing import Any

import numpy as np

from viz_attn.arrays import BoolArray, FloatArray
from viz_attn.errors import InputError
from viz_attn.models.output import OUTPUTS
from viz_attn.text.tokens import checked

MOST_EXAMPLES = 20
CLOSEST = 1e-4  # another machine's float32 may differ by this much


@dataclass(frozen=True, eq=False)
class Example:
    text: str
    probabilities: FloatArray  # (classes,)
    tolerance: float  # what rounding to the digits given may have cost

    def errors(self, probabilities: FloatArray) -> FloatArray:
        """(..., classes) → (...)"""
        return abs(probabilities - self.probabilities).max(-1)

    def fits(self, probabilities: FloatArray) -> BoolArray:
        return self.errors(probabilities) <= self.tolerance


def read_examples(given: Any, outputs: int) -> list[Example]:
    """From a mapping or pairs. Probabilities are numbers, or text as a notebook prints them."""
    try:
        items = list(given.items() if isinstance(given, Mapping) else given)
        rows = [(i["text"], i["probabilities"]) if isinstance(i, Mapping) else i for i in items]
        pairs = [(text, numbers) for text, numbers in rows]
    except (TypeError, ValueError, KeyError) as error:
        raise InputError("examples must map each text to its probabilities.") from error
    if not 0 < len(pairs) <= MOST_EXAMPLES:
        raise InputError(f"There are {len(pairs):,} examples. Give from 1 to {MOST_EXAMPLES}.")
    return [example(n, text, numbers, outputs) for n, (text, numbers) in enumerate(pairs, 1)]


def example(place: int, text: str, given: Any, outputs: int) -> Example:
    if not checked(text).strip():
        raise InputError(f"Example {place} has no text. Type the one that your model was given.")
    try:
        numbers = decimals(given)
    except (InvalidOperation, ValueError):
        numbers = []
    if outputs == 1 and len(numbers) == 1:
        numbers.insert(0, 1 - numbers[0])
    if len(numbers) != max(2, outputs) or not all(n.is_finite() and 0 <= n <= 1 for n in numbers):
        wanted = "one number" if outputs == 1 else f"{outputs} numbers, one for each class,"
        raise InputError(
            f"Example {place} needs {wanted} between 0 and 1, as model.predict prints them, "
            f"not {str(given)[:60]!r}."
        )
    digits = max(2, *(-int(number.as_tuple().exponent) for number in numbers))
    return Example(text, np.array(numbers, float), CLOSEST + 0.5 * 10.0**-digits)


def decimals(given: Any) -> list[Decimal]:
    if not isinstance(given, str):
        return [Decimal(str(number)) for number in np.ravel(given)]
    words = re.findall(r"[^\s,;\[\]()]+", re.sub(r"^\s*array|dtype=\w+|\s+(?=%)", "", given))
    return [Decimal(w[:-1]).scaleb(-2) if w.endswith("%") else Decimal(w) for w in words]


def as_probabilities(logits: FloatArray, activation: str) -> FloatArray:
    with np.errstate(all="ignore"):  # a wrong activation may overflow
        return np.nan_to_num(OUTPUTS[activation](()).probabilities(logits), nan=np.inf)


def luck(examples: Sequence[Example]) -> float:
    """Roughly the chance that a wrong model gives these numbers. A repeated text counts once."""
    chances = {e.text: (2 * e.tolerance) ** min(len(e.probabilities) - 1, 2) for e in examples}
    return math.prod(chances.values())
