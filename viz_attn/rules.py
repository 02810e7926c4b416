"""What the value of an option must be, in words and as a test."""

import math
from collections.abc import Callable, Mapping
from numbers import Integral, Real
from typing import Any

from viz_attn.errors import InputError

Rule = tuple[str, Callable[[Any], bool]]
FLAG: Rule = "True or False", lambda value: isinstance(value, bool)


def check(given: Mapping[str, Any], rules: Mapping[str, Rule]) -> None:
    for name, value in given.items():
        if name not in rules:
            raise InputError(f"There is no option {name!r}. Choose from {', '.join(rules)}.")
        expected, holds = rules[name]
        if not holds(value):
            raise InputError(f"{name} must be {expected}, not {value!r:.60}.")


def number(span: str, within: Callable[[Any], bool], kind: type = Real) -> Rule:
    noun = "a whole number" if kind is Integral else "a number"
    return f"{noun} {span}", lambda x: isinstance(x, kind) and type(x) is not bool and within(x)


def whole(least: int, most: float = math.inf) -> Rule:
    span = f"from {least} to {most:,}".removesuffix(" to inf")
    return number(span, lambda x: least <= x <= most, Integral)


def one_of(*names: str) -> Rule:
    return f"one of {', '.join(names)}", lambda value: value in names


def optional(rule: Rule) -> Rule:
    return rule[0], lambda value: value is None or rule[1](value)


def widths(rule: Rule) -> Rule:
    words = f"a list of widths, such as [128, 64], each {rule[0]}"
    return words, lambda value: isinstance(value, list | tuple) and all(map(rule[1], value))


def each_layer(rule: Rule, least: int = 1) -> Rule:
    def holds(value: Any) -> bool:
        values = value if isinstance(value, list | tuple) else [value]
        return len(values) >= least and all(map(rule[1], values))

    return f"{rule[0]}, or a list with one for each layer", holds
