"""A user's vocabulary, held against the embedding and made into a tokenizer."""

import re
import string
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from viz_attn.errors import InputError
from viz_attn.files.contents import Contents, Vocabulary
from viz_attn.graph import Node
from viz_attn.keras_import.settings import STRIP, VECTORIZER, Settings
from viz_attn.text.keras_words import KerasWords
from viz_attn.text.own_words import OwnWords

Rows = tuple[tuple[int, ...], ...]
KEYS = ("split", "lower", "filters", "index_offset", "start_id", "oov_id", "num_words")
RESERVED_ROWS = 4  # an embedding often has a few rows for padding, a start and unknown words
SPECIAL = re.compile(r"|[<\[].+[>\]]|_.+_|_?(PAD|UNK|OOV|START|GO|BOS|EOS)")
UNKNOWN = re.compile(r"unk|oov", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Words:
    source: str
    numbers: dict[str, int]  # those that the original tokenizer could give out
    listed: int  # how many the file has
    rows: int  # of the embedding
    recorded: Settings
    explained: bool = False  # the files say why the embedding has this many rows
    separator: str = " "
    bypassable: bool = False  # the owner's code ran the tokenizer, and may have done more or less
    pieces: Callable[[str], list[str]] | None = None  # the owner's own way to cut a text

    @cached_property
    def bottom(self) -> int:
        return min(self.numbers.values())

    @cached_property
    def top(self) -> int:
        return max(self.numbers.values())

    @cached_property
    def used(self) -> int:
        return sum(number < self.rows for number in self.numbers.values())

    @cached_property
    def special(self) -> dict[int, str]:
        """Tokens such as <PAD> and [UNK], by number. They stand at either end."""
        last = self.top - 4
        ends = ((n, token) for token, n in self.numbers.items() if n < 8 or n > last)
        return {n: token for n, token in sorted(ends) if SPECIAL.fullmatch(token)}

    @property
    def unknown(self) -> int | None:
        return next((n for n, token in self.special.items() if UNKNOWN.search(token)), None)

    @cached_property
    def ordinary(self) -> list[str]:
        special = self.special
        return [token for token, n in self.numbers.items() if n not in special]

    @cached_property
    def spelled(self) -> str:
        """All the ordinary words, to be searched at once."""
        return "\0".join(self.ordinary)

    def refutes(self, key: str, usual: Settings) -> bool:
        """Whether this vocabulary can't have been made, or used, with that usual value."""
        value = usual[key]
        if key == "lower":
            return bool(value) and any(c in self.spelled for c in string.ascii_uppercase)
        if key == "filters":
            filters = string.punctuation if value == STRIP else value
            return any(c in self.spelled for c in set(filters))
        if key == "split":  # into words, though none is longer than a character, or the reverse
            return ("character" in value) != all(len(word) == 1 for word in self.ordinary)
        if key == "index_offset":  # the words must begin just above the reserved ids
            first = min((self.numbers[word] for word in self.ordinary), default=0) + value
            return first != max(value, usual.get("oov_id") or self.unknown or 0) + 1
        return key in ("padding", "truncating") and self.bypassable  # a Tokenizer does neither

    def free_ids(self, offset: int) -> list[int]:
        """Ids that no ordinary word has, and so may stand for a start or an unknown word."""
        below = range(min(8, self.bottom + offset))
        ids = {*below, *(n + offset for n in self.special), self.top + offset + 1}
        return sorted(i for i in ids if i < self.rows)

    def spare_rows(self, offset: int, model: str) -> str:
        """A sentence, if the embedding is larger than the vocabulary explains."""
        if self.explained or self.rows - (self.top + offset + 1) <= RESERVED_ROWS:
            return ""
        return (
            f"{self.source} has {len(self.numbers):,} words, but the embedding in {model} has "
            f"{self.rows:,} rows. Upload the vocabulary that was saved with this model."
        )

    def tokenizer(self, settings: Settings, only: Iterable[str] | None = None) -> KerasWords:
        """With `only`, it knows just those tokens, and is quick to make."""
        if self.pieces:
            return OwnWords(self.numbers, oov_id=1, pieces=self.pieces)
        offset, numbers = settings["index_offset"], self.numbers
        pairs = numbers.items() if only is None else ((t, numbers[t]) for t in only if t in numbers)
        strip = settings["filters"] == STRIP
        most = min(self.rows, settings.get("num_words") or self.rows)
        return KerasWords(
            {token: n + offset for token, n in pairs if n + offset < most},
            settings["split"],
            settings["lower"],
            "" if strip else settings["filters"],
            settings["start_id"],
            settings["oov_id"],
            deleted=string.punctuation if strip else "",
            separator=self.separator if settings["split"] == "separator" else " ",
        )

    def reader(self, texts: Sequence[str], cutting: Settings) -> Callable[[Settings], Rows]:
        """From a way of numbering to the ids of these few texts."""
        cutter = self.tokenizer(cutting | dict.fromkeys(KEYS[3:], 0), only=())
        tokens = {token for text in texts for token in cutter.tokens(text)}

        def read(numbering: Settings) -> Rows:
            rows = self.tokenizer(cutting | numbering, tokens).encode_many(texts).rows
            return tuple(tuple(row.tolist()) for row in rows)

        return read


def read_words(contents: Contents, rows: int, vectorizer: Node | None) -> Words:
    vocabulary = contents.vocabulary
    if vectorizer:
        return from_vectorizer(vectorizer, contents, rows)
    if vocabulary is None:
        raise no_vocabulary(contents)
    if vocabulary.tokenizer:
        return from_tokenizer(vocabulary, contents.source, rows)
    if min(vocabulary.numbers.values()) >= rows:
        raise mismatch(vocabulary.source, max(vocabulary.numbers.values()), contents.source, rows)
    return Words(vocabulary.source, vocabulary.numbers, len(vocabulary.numbers), rows, {})


def from_tokenizer(vocabulary: Vocabulary, model: str, rows: int) -> Words:
    options = vocabulary.tokenizer or {}
    most, characters = options["num_words"], options["char_level"]
    oov = options["oov_token"]
    # Keras numbers it 1. JSON has turned True or 0 into a string, which a real word may share.
    oov_id = None if oov is None else vocabulary.numbers.get(oov) if isinstance(oov, str) else 1
    fitted = vocabulary.numbers.copy()  # far quicker than picking out all the other words
    for word in [word for word, n in fitted.items() if n == oov_id]:
        del fitted[word]
    numbers = vocabulary.numbers if isinstance(oov, str) else fitted
    if most and max(numbers.values(), default=0) >= most:
        numbers = {word: n for word, n in numbers.items() if n < most}
    if not numbers or (top := max(max(numbers.values()), oov_id or 0)) >= rows:
        raise mismatch(vocabulary.source, top if numbers else 0, model, rows)
    if not characters and not 0 < len(options["split"]) <= 16:
        raise InputError(f"The Tokenizer in {vocabulary.source} has no valid split. Save it again.")
    recorded = {
        "split": "every_character" if characters else "separator",
        "lower": bool(options["lower"]),
        "filters": "" if characters else options["filters"],
        "index_offset": 0,
        "start_id": None,
        "oov_id": oov_id,
    }
    listed = len(vocabulary.numbers)
    sizes = (most or 0, listed + 1)  # people size an embedding by either
    explained = any(0 <= rows - size <= RESERVED_ROWS for size in sizes)
    separator = " " if characters else options["split"]
    if oov is not None and oov_id is None:
        del recorded["oov_id"]
    # Lists of tokens go through a Tokenizer uncut and unfiltered. Its words give that away.
    made = Words(vocabulary.source, fitted or numbers, listed, rows, {})
    uncut = not characters and separator in made.spelled
    if uncut or any(made.refutes(key, recorded) for key in ("split", "filters")):
        del recorded["split"], recorded["filters"]
    return Words(vocabulary.source, numbers, listed, rows, recorded, explained, separator, True)


def from_vectorizer(step: Node, contents: Contents, rows: int) -> Words:
    config, vocabulary = step.config, contents.vocabulary
    if config["ngrams"] or config["output_mode"] != "int" or not config["split"]:
        raise InputError(
            f"The layer {step} makes n-grams or counts, or doesn't split. Only one that gives an "
            "id for each word or character can be reproduced."
        )
    if isinstance(given := config.get("vocabulary"), list):  # a path here is never opened
        vocabulary = Vocabulary(contents.source, {str(word): n for n, word in enumerate(given)})
    if not vocabulary:
        raise no_vocabulary(contents)
    numbers = vocabulary.numbers
    if "" not in numbers and min(numbers.values()) == 0:  # listed without padding and [UNK]
        numbers = {word: n + 2 for word, n in numbers.items()}
    top = max(numbers.values())
    if top >= rows or (config.get("vocabulary_size") or top + 1) != top + 1:
        raise mismatch(vocabulary.source, top, contents.source, rows)
    recorded = {"index_offset": 0, "start_id": None, "oov_id": 1, "truncating": "post"}
    recorded |= {"padding": "post", "maxlen": config["output_sequence_length"]}
    # What a function of the author's does isn't recorded.
    splits = {"whitespace": VECTORIZER["split"], "character": "every_character"}
    if (split := str(config["split"])) in splits:
        recorded["split"] = splits[split]
    rule = str(config["standardize"])
    if rule in ("None", "lower", STRIP, f"lower_and_{STRIP}"):
        recorded["lower"] = "lower" in rule and "ascii"
        recorded["filters"] = STRIP if STRIP in rule else ""
    numbers = {word: n for word, n in numbers.items() if n > 1}
    return Words("TextVectorization", numbers, len(numbers), rows, recorded, explained=True)


def no_vocabulary(contents: Contents) -> InputError:
    if contents.unused:
        return InputError(contents.unused[0])
    return InputError(
        f"{contents.source} has weights but no vocabulary. Add the one that it was trained with: "
        "tokenizer.json from tokenizer.to_json(), a word index as JSON, or vocab.txt."
    )


def mismatch(source: str, top: int, model: str, rows: int) -> InputError:
    return InputError(
        f"{source} numbers its words up to {top:,}, but the embedding in {model} has {rows:,} "
        "rows. Upload the vocabulary that was saved with this model."
    )
