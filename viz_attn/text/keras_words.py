"""Words or characters, found and looked up exactly as Keras's text tools do."""

import re
import string
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Literal

import numpy as np

from viz_attn.text.tokens import Encoded, Span, Tokens, checked

KERAS_FILTERS = '!"#$%&()*+,-./:;<=>?@[\\]^_`{|}~\t\n'
ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
SPLITS = {
    "whitespace": r"\S+",  # str.split()
    "character": r"\S",
    "words_and_marks": r"\w+|[^\w\s]",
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

    def encode_many(self, texts: Sequence[str]) -> Encoded:
        rows, tokens, unknown = [], 0, 0
        for text in texts:
            known = list(map(self.vocabulary.get, self.tokens(checked(text))))
            tokens, unknown = tokens + len(known), unknown + known.count(None)
            ids = [self.start_id, *(self.oov_id if i is None else i for i in known)]
            rows.append(np.array([i for i in ids if i is not None], np.int32))
        return Encoded(rows, tokens, unknown)

    def tokens(self, text: str) -> list[str]:
        """As they are looked up."""
        cleaned = self.lowered(text).translate(self.table)
        if pattern := SPLITS[self.split]:
            return re.findall(pattern, cleaned)
        return list(filter(None, cleaned.split(self.separator)))

    def cut(self, text: str) -> Iterator[tuple[str, Span]]:
        """Each token, and where it was typed."""
        lowered = self.lowered(text)
        places: Sequence[int] = range(len(text))
        if len(lowered) != len(text):  # İ becomes two characters
            places = [i for i, character in enumerate(text) for _ in character.lower()]
        pieces = [self.table.get(ord(character), character) for character in lowered]
        origin = [place for place, piece in zip(places, pieces, strict=True) for _ in piece]
        cleaned, last = "".join(pieces), 0
        for token in self.tokens(text):
            while self.split == "separator" and cleaned.startswith(self.separator, last):
                last += len(self.separator)
            first = cleaned.index(token, last)
            last = first + len(token)
            start, end = origin[first], origin[last - 1] + 1
            if (typed := text[start:end]).strip():
                start, end = end - len(typed.lstrip()), start + len(typed.rstrip())
            yield token, (start, end)

    def lowered(self, text: str) -> str:
        if self.lower == "ascii":
            return text.translate(ASCII_LOWER)
        return text.lower() if self.lower else text

    @cached_property
    def table(self) -> dict[int, str]:
        replaced = dict.fromkeys(map(ord, self.filters), self.separator)
        return replaced | dict.fromkeys(map(ord, self.deleted), "")

    def get_config(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}
