"""Text as a model reads it: ids, each tied to the characters that it came from."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import regex
import tokenizers

from viz_attn.arrays import BoolArray, IntArray
from viz_attn.errors import InputError
from viz_attn.settings import limit

Span = tuple[int, int]
BATCH_TEXTS = 512  # the library keeps a hundred bytes for each token of a batch
FAULTY = "The model's tokenizer is faulty, and fails on this text"

WORD = regex.compile(
    r"""(?(DEFINE)(?<letter>[[\w'’]--\p{Han}]))
      (?&letter)+ (?:(?:[-/]|\.(?=\d))(?&letter)+)*  # don't, well-made, 8.5/10
    | [\p{P}`]+  # ... and ?!
    | \X  # a Chinese character, or an emoji with its modifiers""",
    regex.VERBOSE | regex.V1,
)


@dataclass(frozen=True, eq=False)
class Tokens:
    text: str
    ids: IntArray  # (tokens,)
    spans: tuple[Span, ...]  # (start, end) in the text; an added token's is empty
    labels: tuple[str, ...]  # as typed; an added token has its name, such as [CLS]
    unknown: BoolArray  # (tokens,)

    def __len__(self) -> int:
        return len(self.ids)

    def take(self, positions: IntArray) -> "Tokens":
        """Those at these positions, which must rise."""
        if len(positions) == len(self):
            return self
        spans = tuple(self.spans[i] for i in positions)
        labels = tuple(self.labels[i] for i in positions)
        return Tokens(self.text, self.ids[positions], spans, labels, self.unknown[positions])


@dataclass(frozen=True, eq=False)
class Encoded:
    rows: Sequence[IntArray]  # each text's ids
    tokens: int  # found in all the texts: dropped ones too, but no added ones
    unknown: int  # of those


class Tokenizer(Protocol):
    def encode(self, text: str) -> Tokens:
        """Every token of the text, however long."""

    def encode_many(self, texts: Sequence[str]) -> Encoded:
        """The same ids, without the work of tying them to characters."""

    def get_config(self) -> dict[str, Any]:
        """The constructor's arguments, as JSON values."""


class Subwords:
    """A Hugging Face tokenizer, given as the contents of its tokenizer.json."""

    def __init__(self, definition: str) -> None:
        self.definition = definition
        self.backend = tokenizers.Tokenizer.from_str(definition)
        self.backend.no_padding()
        self.backend.no_truncation()
        self.backend.encode_special_tokens = True  # a typed "[PAD]" is text, not padding
        model = json.loads(definition)["model"]  # Unigram records the id, the others the token
        self.unknown_id = model.get(
            "unk_id", self.backend.token_to_id(model.get("unk_token") or "")
        )

    def encode(self, text: str) -> Tokens:
        with failing_as(FAULTY):
            encoding = self.backend.encode(checked(text))
            ids = np.array(encoding.ids, np.int32)
            parts = encoding.offsets, encoding.special_tokens_mask, encoding.tokens
            found = list(zip(*parts, strict=True))
        spans, labels, reached = [], [], 0
        for (start, end), added, name in found:
            typed = text[start:end]
            if added:
                start = end = reached
            elif typed.strip():  # byte-level offsets include the space before a word
                start, end = end - len(typed.lstrip()), start + len(typed.rstrip())
            spans.append((start, end))
            labels.append(name if added else text[start:end])
            reached = end
        return Tokens(text, ids, tuple(spans), tuple(labels), ids == self.unknown_id)

    def encode_many(self, texts: Sequence[str]) -> Encoded:
        rows: list[IntArray] = []
        for start in range(0, len(texts), BATCH_TEXTS):
            batch = [checked(text) for text in texts[start : start + BATCH_TEXTS]]
            with failing_as(FAULTY):
                rows += [np.array(e.ids, np.int32) for e in self.backend.encode_batch_fast(batch)]
        ids = np.concatenate([np.empty(0, np.int32), *rows])
        added = len(rows) * self.backend.num_special_tokens_to_add(False)
        return Encoded(rows, len(ids) - added, int(np.sum(ids == self.unknown_id)))

    def get_config(self) -> dict[str, Any]:
        return {"definition": self.definition}


@contextmanager
def failing_as(problem: str) -> Iterator[None]:
    """tokenizers raises a bare Exception, or a Rust panic, which `except Exception` lets pass."""
    try:
        yield
    except (InputError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:
        raise InputError(f"{problem}: {error}") from error


def checked(text: str) -> str:
    """The text itself, if it is one that a tokenizer may be given."""
    if not isinstance(text, str):
        raise InputError(f"A text must be a string, not {type(text).__name__}.")
    if len(text) > (most := limit("text_characters")):
        raise InputError(f"The text has {len(text):,} characters. Shorten it to {most:,}.")
    if not text.isascii() and (broken := regex.search(r"\p{Cs}", text)):
        raise InputError(f"Character {broken.start() + 1:,} is not valid Unicode. Retype it.")
    return text


def word_numbers(text: str, spans: Sequence[Span]) -> IntArray:
    """Which word each token is a piece of, counting from 0: (tokens,).

    A word is what a reader would click. An added token, or one of white space, stands alone.
    """
    starts, ends = np.array(spans, int).reshape(-1, 2).T
    edges = [edge for word in WORD.finditer(text, 0, ends.max(initial=0)) for edge in word.span()]
    place = np.searchsorted(edges, starts, side="right")  # odd inside a word, even between two
    alone = (starts == ends) | (place % 2 == 0)
    begins = (np.diff(place, prepend=-1) != 0) | alone | np.roll(alone, 1)
    begins[1:] &= alone[1:] | (starts[1:] >= ends[:-1])  # tokens of two words may share a “¼”
    return np.cumsum(begins) - 1


def word_spans(spans: Sequence[Span], numbers: IntArray) -> tuple[Span, ...]:
    """From the start of each word's first token to the end of its last."""
    firsts = np.flatnonzero(np.diff(numbers, prepend=-1)).tolist()
    lasts = np.flatnonzero(np.diff(numbers, append=-1)).tolist()
    return tuple((spans[i][0], spans[j][1]) for i, j in zip(firsts, lasts, strict=True))
