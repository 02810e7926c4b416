"""Which column holds the texts, and which the labels: by their names, or else by their values."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import regex

from viz_attn.errors import InputError
from viz_attn.text.labels import label_key
from viz_attn.text.wording import listed

# The first name of each list wins over the others.
TEXT_NAMES = [
    *("text", "texts", "review", "reviews", "sentence", "comment", "message", "content", "body"),
    *("tweet", "utterance", "document", "文本", "评论", "内容", "句子"),
]
LABEL_NAMES = [
    *("label", "labels", "class", "category", "sentiment", "target", "polarity", "intent", "topic"),
    *("标签", "类别", "分类", "情感"),
]
WORDS = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]|\s+")
PARTS = r"\p{Lu}?\p{Ll}+|\p{Lu}+|\p{Han}{2}"  # of review_text, ReviewText or 评论内容
T = TypeVar("T")
NUMBER = regex.compile(r"\s*[-+]?[\d.,:/]*\d(?:[eE][-+]?\d+)?\s*")
DATE = regex.compile(r"(?<!\d)((19|20)\d\d(?!\d)|\d\d?:\d\d|\d\d?([-./])\w{1,4}\3\d\d)")
FLAGS = dict.fromkeys(["1", "true", "yes", "y", "x", "是"], True)
FLAGS |= dict.fromkeys(["0", "false", "no", "n", "否"], False)


@dataclass(frozen=True)
class Column:
    name: str
    count: int  # of cells that hold something
    distinct: int
    words: float  # in a cell, on average
    numeric: bool
    dated: bool
    flags: bool  # every cell says yes or no

    @classmethod
    def of(cls, name: str, cells: Sequence[str]) -> "Column":
        values = [cell.strip() for cell in cells if cell.strip()]
        some = [value[:300] for value in spread(values, 200)]
        words = sum(len(WORDS.findall(value)) + 1 for value in some) / max(1, len(some))
        numeric = sum(bool(NUMBER.fullmatch(value)) for value in some) > len(some) * 0.7
        dated = sum(map(is_date, some)) > len(some) * 0.7
        distinct = set(map(str.casefold, values))
        flags = all(label_key(value) in FLAGS for value in distinct)
        return cls(name, len(values), len(distinct), words, numeric, dated, flags)

    @property
    def repeats(self) -> bool:
        return 0 < self.distinct <= self.count * 2 / 3 and not self.free

    @property
    def free(self) -> bool:
        """Too varied to be labels."""
        if self.distinct > self.count * 2 / 3 and self.words >= 3:
            return True
        return self.distinct > 20 and (self.distinct > self.count * 0.9 or self.words > 12)


def is_date(value: str) -> bool:
    """In any language: a year, a day or a time of day, among numbers and hardly more words."""
    numbers, words = regex.findall(r"\d+", value), regex.findall(r"\p{Han}|\p{L}{3,}", value)
    return len(numbers) > max(1, len(words) - 1) and bool(DATE.search(value))


def spread(items: Sequence[T], count: int) -> list[T]:
    """Up to so many items, from all over: a table may be sorted by its label."""
    return random.Random(0).sample(items, min(count, len(items)))


def by_name(columns: Sequence[Column], names: Sequence[str]) -> list[Column]:
    """Those with the first name; or else with any; or else with one as a part of their own."""
    for matches in (
        lambda name: label_key(name) == names[0],
        lambda name: label_key(name) in names,
        lambda name: any(part.lower() in names for part in regex.findall(PARTS, name)),
    ):
        if found := [column for column in columns if matches(column.name)]:
            return found
    return []


def find_text(file: str, columns: Sequence[Column]) -> Column:
    filled = [column for column in columns if column.count]
    written = [c for c in filled if not (c.numeric or c.dated or label_key(c.name) == "label")]
    varied = [column for column in written if not column.repeats] or written
    longest = max((column.words for column in varied), default=0)
    named = by_name([column for column in written if column.words * 8 > longest], TEXT_NAMES)
    found = named or [column for column in varied if column.words * 3 > longest]
    if len(found) > 1:
        labels = by_name(found, LABEL_NAMES)
        found = [c for c in found if c not in labels and c.words > 1] or found
    if not found:
        names = listed([column.name for column in filled])
        raise InputError(f"{file} has no column of texts, only {names}. Give a table of texts.")
    return only(file, found, "texts")


def find_label(file: str, columns: Sequence[Column]) -> Column | None:
    """Among the columns beside the text. None if nothing could be labels."""
    named = [column for column in columns if label_key(column.name) == LABEL_NAMES[0]]
    possible = [c for c in columns if c.count and not (c.free or c.dated)]
    varying = [column for column in possible if column.distinct > 1 or len(columns) == 1]
    found = (
        [column for column in named if column.count]
        or by_name(possible, LABEL_NAMES)
        or [column for column in varying if column.repeats]
        or [column for column in varying if not column.numeric or column.distinct <= 2]
    )
    return only(file, found, "labels") if found else None


def only(file: str, found: Sequence[Column], what: str) -> Column:
    if len(found) > 1:
        names = listed([column.name for column in found], "or")
        flags = sum(column.flags for column in found) > 1
        several = ", or several, if each marks one label with 0 or 1" * flags
        raise InputError(
            f"The {what} of {file} could be in {names}. Choose the {what[:-1]} column{several}."
        )
    return found[0]


def chosen(file: str, columns: Sequence[Column], wanted: str | int) -> Column:
    """By its name, or by its number from 1."""
    for matches in (
        lambda name, _: name == wanted,
        lambda name, _: label_key(name) == label_key(str(wanted)),
        lambda _, number: str(number) == str(wanted),
    ):
        for number, column in enumerate(columns, 1):
            if matches(column.name, number):
                return column
    names = listed([column.name for column in columns if column.count], most=20)
    raise InputError(f"{file} has no column {wanted!r}. It has {names}.")
