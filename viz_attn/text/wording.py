"""Counts and lists, as they stand in a sentence."""

import math
from collections.abc import Sequence


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Sequence[str], joiner: str = "and", most: int = 8) -> str:
    """“a”, “b” and 3 more"""
    return joined([f"“{name[:40]}{'…' * (len(name) > 40)}”" for name in names], joiner, most)


def joined(parts: Sequence[str], joiner: str = "and", most: int = 8) -> str:
    if len(parts) > most:
        parts = [*parts[: most - 1], f"{len(parts) - most + 1:,} more"]
    return f" {joiner} ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def rows_that(numbers: Sequence[int], happened: str) -> str:
    """3 rows had no text: rows 4, 9 and 12."""
    which = joined([str(number) for number in numbers], most=4)
    return f"{counted(len(numbers), 'row')} {happened}: row{'s' * (len(numbers) > 1)} {which}."


def megabytes(mb: float) -> str:
    """Rounded up, so that a size just past a limit doesn't read as the limit itself."""
    return f"{math.ceil(mb):,} MB"


def percent(probability: float) -> str:
    """Never rounded to a certainty."""
    if probability >= 0.995:
        return ">99%"
    return "<1%" if probability <= 0.005 else f"{probability:.0%}"
