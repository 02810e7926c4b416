"""JSON: rows that are objects or lists, one a line or in a list; or one object that holds them."""

import json
import re
from collections.abc import Iterator
from typing import Any

from viz_attn.errors import InputError
from viz_attn.files.tables.columns import TEXT_NAMES

# A comment may come first, so that the file is refused as JSON and not read as CSV.
JSON_START = re.compile(r'((```|#|//).*\n)*\s*(\[\s*)?(\{\s*"|\[\s*([-\d.]+,\s*)*")')
HALF = re.compile("[\ud800-\udfff]")  # of a character


def values_in(name: str, text: str) -> Iterator[Any]:
    decoder, something, place = json.JSONDecoder(strict=False), re.compile(r"\S"), 0
    while start := something.search(text, place):
        try:
            value, place = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError) as error:
            line = text.count("\n", 0, getattr(error, "pos", start.start())) + 1
            raise InputError(
                f"The JSON is cut off or not valid at line {line:,} of {name}. Correct it there, "
                "or save it again."
            ) from error
        yield value


def splits_in(values: list[Any]) -> dict[str, list[Any]]:
    """The rows of each split, by its name. Most files have one split, with no name."""
    whole = values[0]
    if len(values) > 1:
        return {"": [row for value in values for row in (value if has_rows(value) else [value])]}
    if isinstance(whole, list):
        return {"": [row if isinstance(row, dict | list) else [row] for row in whole]}
    if not isinstance(whole, dict) or any(isinstance(whole.get(key), str) for key in TEXT_NAMES):
        return {"": values}
    if isinstance(whole.get("columns"), list) and has_rows(whole.get("data")):  # from pandas
        return {"": [[*whole["columns"]], *whole["data"]]}
    columns = [[*part.values()] if isinstance(part, dict) else part for part in whole.values()]
    even = all(isinstance(column, list) and len(column) == len(columns[0]) for column in columns)
    if even and not all(map(has_rows, columns)):
        return {"": [dict(zip(whole, row, strict=True)) for row in zip(*columns, strict=True)]}
    return {mended(name): rows for name, rows in whole.items() if has_rows(rows)} or {"": values}


def has_rows(value: Any) -> bool:
    return isinstance(value, list) and {*map(type, value)} in ({dict}, {list})


def keys_of(name: str, rows: list[Any]) -> list[str] | None:
    """The names of the columns, if the rows are objects."""
    kind = list if rows and isinstance(rows[0], list) else dict
    for number, row in enumerate(rows, 1):
        if not isinstance(row, kind):
            wanted = "a list, as row 1 is" if kind is list else 'an object such as {"text": "…"}'
            raise InputError(f"Row {number:,} of {name} is not {wanted}.")
    return None if kind is list else list({key: None for row in rows for key in row})


def as_cell(value: Any) -> str:
    if value is None or value != value:  # pandas writes a missing value as NaN
        return ""
    if isinstance(value, float) and value.is_integer():  # and then the others as 1.0
        value = int(value)
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def mended(text: str) -> str:
    return HALF.sub("?", text)
