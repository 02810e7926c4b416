"""Words or characters, found and looked up exactly as Keras's text tools do."""

import re
import string
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal

import numpy as np

from viz_attn.tokens import Span, Tokens, checked

KERAS_FILTERS = '!"#$%&()*+,-./:;<=>?@[\\]^_`{|}~\t\n'
ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
SPLITS = {
    "whitespace": r"\S+",  # str.split()
    "character": r"\S",
    "ascii_whitespace": r"[^ \t-\r]+",  # TextVectorization
    "every_character": r"(?s).",  # spaces too: char_level, and TextVectorization's "character"
    "separator": None,  # Tokenizer: a tab or carriage return that isn't filtered stays in its word
}


@dataclass(frozen=True, eq=False)
class KerasWords:
    vocabulary: dict[str, int]  # token → the id that is fed, any offset included
    split: str = "whitespace"
    lower: bool | Literal["ascii"] = True  # TextVectorization lowers only A to Z
    filters: str = KERAS_FILTERS  # each of these characters becomes the separator
    start_id: int | None = None
    oov_id: int | None = None  # None drops unknown tokens
    deleted: str = ""  # each of these vanishes: "wasn't" is read as "wasnt"
    separator: str = " "

    def encode(self, text: str) -> Tokens:
        rows = [] if self.start_id is None else [(self.start_id, (0, 0), "[START]", False)]
        for token, (start, end) in self.cut(checked(text)):
            known = self.vocabulary.get(token)
            if (fed := self.oov_id if known is None else known) is not None:
                rows.append((fed, (start, end), text[start:end], known is None))
        ids, spans, labels, unknown = zip(*rows, strict=True) if rows else ((), (), (), ())
        return Tokens(text, np.array(ids, np.int32), spans, labels, np.array(unknown, bool))

    def cut(self, text: str) -> Iterator[tuple[str, Span]]:
        """Each token as it is looked up, and where it was typed."""
        cleaned, origin = self.clean(text)
        for first, last in self.edges(cleaned):
            start, end = origin[first], origin[last - 1] + 1
            if (typed := text[start:end]).strip():
                start, end = end - len(typed.lstrip()), start + len(typed.rstrip())
            yield cleaned[first:last], (start, end)

    def clean(self, text: str) -> tuple[str, Sequence[int]]:
        """The text that is split, and for each of its characters a place in the original."""
        origin: Sequence[int] = range(len(text))
        if self.lower == "ascii":
            text = text.translate(ASCII_LOWER)
        elif self.lower:
            if len(lowered := text.lower()) != len(text):  # İ becomes two characters
                origin = [i for i, character in enumerate(text) for _ in character.lower()]
            text = lowered
        table = dict.fromkeys(self.filters, self.separator) | dict.fromkeys(self.deleted, "")
        pieces = [table.get(character, character) for character in text]
        return "".join(pieces), [i for i, piece in zip(origin, pieces, strict=True) for _ in piece]

    def edges(self, cleaned: str) -> Iterator[Span]:
        if pattern := SPLITS[self.split]:
            yield from (match.span() for match in re.finditer(pattern, cleaned))
            return
        start = 0
        for piece in cleaned.split(self.separator):
            if piece:
                yield start, start + len(piece)
            start += len(piece) + len(self.separator)

    def get_config(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}
