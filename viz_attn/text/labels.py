"""Labels as people type them: several spellings of one label, and labels for a model's classes."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from viz_attn.errors import InputError
from viz_attn.text.wording import listed

Label = str | list[str] | None  # of one text: a name, any number of names, or not known


def as_label(given: Any) -> Label:
    """From a cell of a list or a data frame."""
    if isinstance(given, list | tuple | set | frozenset | np.ndarray):
        names = sorted({name for each in given for name in names_of(as_label(each))})
        if names == ["0", "1"] and not isinstance(next(iter(given)), str):
            raise InputError("Give each text its class's name or number, not a one-hot row.")
        return names
    if given is None or not (name := str(given)).strip():
        return None
    if isinstance(given, str):
        return name
    return None if name in ("nan", "<NA>") else name.removesuffix(".0")  # a gap makes floats


def names_of(label: Label) -> list[str]:
    return [label] if isinstance(label, str) else label or []


def folded(text: str) -> str:
    """Equal for texts that differ only in case, spacing or character width."""
    return "".join(unicodedata.normalize("NFKC", text).casefold().split())


def label_key(label: str) -> str:
    """Equal for labels that differ only in case, width, spaces, a full stop or a “.0”."""
    return re.sub(r"(?<=\d)\.0+$|(?<=\w)[.。]$", "", folded(label))


def usual_spellings(labels: Iterable[str]) -> dict[str, str]:
    """Each spelling → the commonest spelling of that label."""
    usual: dict[str, str] = {}
    return {
        label: usual.setdefault(label_key(label), label)
        for label, _ in Counter(labels).most_common()
    }


def match_labels(
    labels: Iterable[Label], classes: Sequence[str], given: Mapping[str, str | None] | None = None
) -> dict[str, str | None]:
    """The class that each label stands for, or None. What is not `given` is found if it is clear.

    A label matches by name or by how it begins. If none does, numbers count the classes.
    """
    distinct = {name for label in labels for name in names_of(label)}
    keys = {label: label_key(label) for label in sorted(distinct)}
    by_key = {label_key(name): name for name in classes}

    def spelled(name: str) -> str | None:
        """The exact name wins: a model may have both “A” and “a”."""
        return name if name in classes else by_key.get(label_key(name))

    def named(label: str, key: str) -> str | None:
        alike = [name for k, name in by_key.items() if shortens(key, k) or shortens(k, key)]
        return spelled(label) or (alike[0] if len(alike) == 1 else None)

    found = {label: named(label, key) for label, key in keys.items()}
    if not any(found.values()) and all(re.fullmatch(r"[-+]?\d{1,9}", k) for k in keys.values()):
        numbers = sorted({int(key) for key in keys.values()})
        places = numbers if len(numbers) == len(classes) else range(len(classes))
        if set(numbers) <= set(places):
            found = {label: classes[places.index(int(key))] for label, key in keys.items()}
    for label, name in (given or {}).items():
        meant = [each for each, key in keys.items() if key == label_key(str(label))]
        if not meant:
            raise InputError(f"No row has the label {label!r}. There are {listed(list(keys))}.")
        if name is not None and spelled(str(name)) is None:
            raise InputError(f"The model has no class {name!r}. It has {listed(classes)}.")
        found |= dict.fromkeys(meant, None if name is None else spelled(str(name)))
    return found


def shortens(short: str, long: str) -> bool:
    """As “pos” does “positive”."""
    return 3 <= len(short) <= 4 and short.isalpha() and long.isalpha() and long.startswith(short)
