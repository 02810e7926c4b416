"""Text as a model reads it: ids, each tied to the characters that it came from."""

import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np
import regex
import tokenizers

from viz_attn.arrays import BoolArray, IntArray
from viz_attn.errors import InputError
from viz_attn.settings import limit

Span = tuple[int, int]
Text = str | tuple[str, str]  # a pair is a tuple
BATCH_TEXTS = 512  # the library keeps a hundred bytes for each token of a batch
PAD = "[PAD]"  # the label of padding, whatever the model calls it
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
    segments: IntArray | None = None  # (tokens,); token types, of a pair or where any is not 0
    unread: str = ""  # what was cut off
    pair: bool = False

    def __len__(self) -> int:
        return len(self.ids)

    def take(self, positions: IntArray) -> "Tokens":
        """Those at these positions, which must rise."""
        if len(positions) == len(self):
            return self
        spans = tuple(self.spans[i] for i in positions)
        labels = tuple(self.labels[i] for i in positions)
        ids, unknown = self.ids[positions], self.unknown[positions]
        segments = None if self.segments is None else self.segments[positions]
        return Tokens(self.text, ids, spans, labels, unknown, segments, self.unread, self.pair)

    def padded(self, left: int, right: int, pad_id: int) -> "Tokens":
        sides, end = (left, right), self.spans[-1][1]
        return replace(
            self,
            ids=np.pad(self.ids, sides, constant_values=pad_id),
            spans=((0, 0),) * left + self.spans + ((end, end),) * right,
            labels=(PAD,) * left + self.labels + (PAD,) * right,
            unknown=np.pad(self.unknown, sides),
            segments=None if self.segments is None else np.pad(self.segments, sides),
        )

    @property
    def notes(self) -> tuple[str, ...]:
        """What a caption must say of how the text was read."""
        cut = f"stopped after {len(self):,} tokens, leaving {len(self.unread):,} characters unread"
        pair = ("read as a pair of texts",) if self.pair else ()
        return (*pair, cut) if self.unread else pair


@dataclass(frozen=True, eq=False)
class Encoded:
    rows: Sequence[IntArray]  # each text's ids
    tokens: int  # found in all the texts: dropped ones too, but no added ones
    unknown: int  # of those


class Tokenizer(Protocol):
    """A text is a string, or for some a pair."""

    def encode(self, text: Any) -> Tokens:
        """Every token of the text, however long."""

    def encode_many(self, texts: Sequence[Any]) -> Encoded:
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
        named = self.backend.token_to_id(model.get("unk_token") or "")
        self.unknown_id = model.get("unk_id", named)

    def encode(self, text: str) -> Tokens:
        with failing_as(FAULTY):
            encoding = self.backend.encode(checked(text))
            ids = np.array(encoding.ids, np.int32)
            parts = encoding.offsets, encoding.special_tokens_mask, encoding.tokens
            found = list(zip(*parts, strict=True))
        return self.tied(text, ids, found)

    def tied(self, text: str, ids: IntArray, found: Iterable[tuple[Span, int, str]]) -> Tokens:
        """`found` has each token's offsets in the text, whether it was added, and its name."""
        spans, labels, reached = [], [], 0
        for span, added, name in found:
            start, reached = (reached, reached) if added else trimmed(text, span)
            spans.append((start, reached))
            # SentencePiece's lone space spans the letter after it, and so is a piece of that word.
            labels.append(name if added else " " if name == "▁" else text[start:reached])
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


class TransformerSubwords(Subwords):
    """Reads pairs too, and special tokens that are typed: people write [MASK] on purpose.

    One separator, typed between two texts, makes them a pair.
    """

    def __init__(self, definition: str, roles: dict[str, int], segmented: bool) -> None:
        super().__init__(definition)
        self.backend.encode_special_tokens = False
        self.set_up(self.backend, roles, segmented)

    def set_up(self, backend: Any, roles: dict[str, int], segmented: bool) -> None:
        self.backend = backend
        self.roles = roles  # the ids of "pad", and of "start" and "mask" where it has them
        self.segmented = segmented  # not every model is told the token types
        self.cuts_left, self.longest = False, sys.maxsize  # as a classifier's tokenizer may say
        # Around two empty texts: [CLS] [SEP] [SEP], or <s> </s> </s> </s>.
        one, two = self.backend.encode("").tokens, self.backend.encode("", "").tokens
        between = two[len(one) - 1 : -1]
        self.separators = between if len(one) > 1 and set(between) == {one[-1]} else []

    @property
    def special_ids(self) -> set[int]:
        return {i for i, token in self.backend.get_added_tokens_decoder().items() if token.special}

    def encode(self, text: Text, most: int = sys.maxsize) -> Tokens:
        """At `most` so many tokens, added ones included. A pair's longer text is cut first."""
        whole, parts = self.split(text)
        with failing_as(FAULTY):
            texts: list[Any] = [whole[start:end] for start, end in parts]
            encoding = self.backend.encode(*texts)
            ids, types = (np.array(each, np.int32) for each in (encoding.ids, encoding.type_ids))
            found = zip(encoding.offsets, encoding.sequence_ids, encoding.tokens, strict=True)
            offsets, sides, names = zip(*found, strict=True) if len(ids) else ((), (), ())
        own = [[i for i, side in enumerate(sides) if side == n] for n in range(len(parts))]
        if not all(own):
            raise InputError("There is nothing here that the model reads. Type a few words.")
        if (room := most - sides.count(None)) < len(parts):
            raise InputError(f"{most:,} tokens leave no room for the text. Use less padding.")

        spans: dict[int, Span] = {}  # of the tokens that were typed and are read
        unread, counts = [], self.shares(map(len, own), room)
        for (at, end), places, kept in zip(parts, own, counts, strict=True):
            read = places[self.part(kept)]
            spans |= {i: (at + offsets[i][0], at + offsets[i][1]) for i in read}
            before, after = whole[at : spans[read[0]][0]], whole[spans[read[-1]][1] : end]
            unread += [(before if self.cuts_left else after).strip()] * (kept < len(places))
        if len(parts) == 2 and self.separators:
            typed = regex.compile(regex.escape(self.separators[0]))
            marks = (mark.span() for mark in typed.finditer(whole, parts[0][1], parts[1][0]))
            spans |= dict(enumerate(marks, own[0][-1] + 1))
        fed = [i for i, side in enumerate(sides) if side is None or i in spans]
        rows = ((spans.get(i, (0, 0)), i not in spans, names[i]) for i in fed)
        types, pair = types[fed] * self.segmented, len(parts) == 2
        segments, tokens = types if pair or types.any() else None, self.tied(whole, ids[fed], rows)
        return replace(tokens, segments=segments, unread=" ".join(unread), pair=pair)

    def shares(self, lengths: Iterable[int], room: int) -> list[int]:
        """How many tokens of one or two texts are kept, as by transformers' "longest_first"."""
        match list(lengths):
            case [first, second] if first > second:
                return self.shares([second, first], room)[::-1]
            case [shorter, longer]:
                return [kept := min(shorter, room // 2), min(longer, room - kept)]
            case alone:
                return [min(alone[0], room)]

    def part(self, count: int) -> slice:
        """Of one text's tokens, where only so many are read."""
        return slice(-count, None) if self.cuts_left and count else slice(count)

    def split(self, text: Text) -> tuple[str, list[Span]]:
        """One string to show, and where in it the text or the two texts lie."""
        if isinstance(text, tuple):
            if len(text) != 2 or not all(checked(part).strip() for part in text):
                raise InputError("A pair is a tuple of two texts, and neither may be empty.")
            whole = checked(as_one(text))
            return whole, [(0, len(text[0])), (len(text[0]) + 1, len(whole))]
        if self.separators and (mark := self.separators[0]) in checked(text):
            first, _, second = text.partition(mark)
            for _ in self.separators[1:]:
                second = second.lstrip().removeprefix(mark)
            if first.strip() and second.strip() and mark not in second:
                start = len(text) - len(second.lstrip())
                return text, [(0, len(first.rstrip())), (start, len(text))]
        return text, [(0, len(checked(text)))]


def trimmed(text: str, span: Span) -> Span:
    """Without the space that a byte-level token has before its word, unless that is all of it."""
    start, end = span
    typed = text[start:end]
    return (end - len(typed.lstrip()), start + len(typed.rstrip())) if typed.strip() else span


@contextmanager
def failing_as(problem: str) -> Iterator[None]:
    """tokenizers raises a bare Exception, or a Rust panic, which `except Exception` lets pass."""
    try:
        yield
    except (InputError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:
        raise InputError(f"{problem}: {error}") from error


def as_one(text: Text) -> str:
    """A pair's texts, each on its own line."""
    return "\n".join(map(checked, text)) if isinstance(text, tuple) else checked(text)


def checked(text: Any) -> str:
    """The text itself, if it is one that a tokenizer may be given."""
    if isinstance(text, tuple):
        raise InputError("This model reads one text, not a pair.")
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
