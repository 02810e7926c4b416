"""Tokenizer JSON, word indexes and lists of tokens, and the text files that they come in."""

import json
import operator
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from viz_attn.errors import InputError
from viz_attn.files.contents import Vocabulary
from viz_attn.files.gather import File
from viz_attn.settings import limit
from viz_attn.text.wording import megabytes

TOKENIZER_OPTIONS = {
    "num_words": int | None,
    "filters": str,
    "lower": int,
    "split": str,
    "char_level": int,
    "oov_token": str | int | None,
}


def read_bytes(file: File) -> bytes:
    if (mb := file.path.stat().st_size / 1e6) > (most := limit("vocabulary_mb")):
        raise InputError(
            f"{file.name} takes {megabytes(mb)}, and a vocabulary may take {most:,}. Keep only the "
            "words that the embedding has rows for, or raise VIZ_ATTN_MAX_VOCABULARY_MB."
        )
    return file.path.read_bytes()


def read_text(file: File) -> str:
    data = read_bytes(file)
    try:
        return data.decode(json.detect_encoding(data))  # UTF-8, -16 or -32, with or without a BOM
    except UnicodeDecodeError as error:  # a guessed code page would change words unnoticed
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"Line {line:,} of {file.name} is not UTF-8. Save it as UTF-8.") from error


def read_json(file: File) -> Any:
    try:
        value = json.loads(read_text(file), parse_float=whole_if_it_is)
        return json.loads(value) if isinstance(value, str) else value  # json.dump(x.to_json(), f)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{file.name} is cut off or is not valid JSON: see line {error.lineno:,}, column "
            f"{error.colno:,}. Write it again with json.dump or tokenizer.to_json()."
        ) from error


def whole_if_it_is(written: str) -> float:
    """pandas writes 1 as 1.0, and people write num_words=1e4."""
    value = float(written)
    return int(value) if value.is_integer() else value


def from_json(name: str, value: Any) -> Vocabulary:
    if isinstance(value, list) and value and all(isinstance(token, str) for token in value):
        return from_list(name, value)
    if not isinstance(value, dict) or not value:
        raise InputError(f"{name} holds no vocabulary. Save tokenizer.to_json() instead.")
    if value.get("class_name") == "Tokenizer":
        return from_tokenizer(name, value["config"])
    if isinstance(value.get("model"), dict) and "vocab" in value["model"]:
        raise InputError(
            f"{name} is a Hugging Face tokenizer. Only Keras's word and character vocabularies "
            "can be uploaded: a Tokenizer, a word index or a list of tokens."
        )
    if all(key.isdecimal() and isinstance(token, str) for key, token in value.items()):
        value = {token: int(key) for key, token in value.items()}  # index_word
    return Vocabulary(name, word_index(name, value))


def from_object(name: str, value: Any) -> Vocabulary:
    """A Tokenizer, a word index or a list of tokens, as Python holds it."""
    if hasattr(value, "word_index"):
        config = {key: getattr(value, key, None) for key in [*TOKENIZER_OPTIONS, "word_index"]}
        value = {"class_name": "Tokenizer", "config": config}
    try:  # as it would be saved, so that a key such as True becomes a string
        plain = json.loads(json.dumps(value, default=operator.index))
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} is no Tokenizer, word index or list of tokens.") from error
    return from_json(name, plain)


def from_tokenizer(name: str, config: dict[str, Any]) -> Vocabulary:
    for option, kind in TOKENIZER_OPTIONS.items():
        if not isinstance(config.get(option, ...), kind):
            raise InputError(
                f"The Tokenizer in {name} has no valid {option}. Save tokenizer.to_json() again."
            )
    index = config["word_index"]
    numbers = word_index(name, json.loads(index) if isinstance(index, str) else index)
    if not numbers:
        raise InputError(f"The Tokenizer in {name} has no words. Save it after fit_on_texts.")
    return Vocabulary(name, numbers, {option: config[option] for option in TOKENIZER_OPTIONS})


def word_index(name: str, numbers: dict[str, Any]) -> dict[str, int]:
    for word, number in numbers.items():
        if type(number) is not int or number < 0:
            raise InputError(
                f"{name} is not a word index: {word[:40]!r} maps to {str(number)[:40]!r}, not to "
                "a whole number. Save tokenizer.to_json(), or json.dump(word_index, file)."
            )
    return numbers


def from_text(name: str, text: str) -> Vocabulary:
    """One token a line, the first being number 0. A line of spaces is a token too."""
    if "\n" not in text:
        text = text.replace("\r", "\n")
    if re.match(r".*\r\n", text):
        text = re.sub(r"\r+\n", "\n", text)
    lines = [line.strip(" \t\r") or line for line in text.rstrip("\n").split("\n")]
    while lines and not lines[-1].strip() and len(lines[-1]) != 1:
        lines.pop()
    words = [line for line in lines if line.strip()]
    if not words:
        raise InputError(f"{name} has no words. Write one token on each line.")
    if sum(bool(re.search(r"[ \t]|.[,;]\d+$", word)) for word in words) > len(words) / 2:
        raise InputError(
            f"{name} has several things on a line, such as {words[-1][:40]!r}. A vocabulary has "
            "one token on each line, with no counts or numbers."
        )
    return from_list(name, lines)


def from_list(name: str, tokens: Sequence[str]) -> Vocabulary:
    for token, times in Counter(tokens).items():
        if times > 1 and token.strip():
            raise InputError(
                f"{name} lists {token[:40]!r} {times} times, so its number is unclear. "
                "Save the word index that the model was trained with as JSON instead."
            )
    return Vocabulary(name, {token: number for number, token in enumerate(tokens)})
