"""From the bytes of a table or a list of texts to its text."""

import json
import re

from viz_attn.errors import InputError

ENCODINGS = {"cp1252": "Windows-1252", "gb18030": "GB18030"}  # tried for what is not Unicode
NO_TABLE = "{} is not a table. Give a CSV, TSV, Excel or JSON Lines file, gzipped or not."


def decoded(name: str, data: bytes, encoding: str | None) -> tuple[str, list[str]]:
    """The text, and a note if its encoding is a guess."""
    from charset_normalizer import from_bytes

    notes = []
    try:
        text = data.decode(encoding or json.detect_encoding(data))
    except LookupError as error:
        raise InputError(f"There is no encoding {encoding!r}. Try utf-8 or cp1252.") from error
    except UnicodeError as error:
        if encoding:
            raise InputError(f"{name} is not {encoding} text. Name another encoding.") from error
        guess = from_bytes(data, cp_isolation=list(ENCODINGS)).best()
        text = data.decode("latin-1") if guess is None else str(guess)
        if guess is None and not binary(text):
            raise InputError(
                f"{name} is not in UTF-8, UTF-16, Windows-1252 or GB18030. Name its encoding, "
                "such as cp1251 or shift_jis, or save it as UTF-8."
            ) from error
        known = guess and ENCODINGS.get(guess.encoding, guess.encoding)
        notes.append(f"It was read as {known}. If letters look wrong, name its encoding.")
    if binary(text):
        raise InputError(NO_TABLE.format(name))
    return text, notes


def binary(text: str) -> bool:
    controls = len(re.findall(r"[\x00-\x08\x0e-\x1a]", text[:4096]))
    return text.startswith("%PDF-") or controls > 2 + len(text[:4096]) / 50
