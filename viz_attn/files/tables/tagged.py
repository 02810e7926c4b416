"""Lines that carry their own labels: `text@label`, and fastText's `__label__name text`."""

import json
import re
from collections.abc import Sequence

from viz_attn.files.tables.columns import LABEL_NAMES, TEXT_NAMES, Column, spread
from viz_attn.files.tables.delimited import well_quoted
from viz_attn.text.labels import label_key

NAMES = ("text", "label")
FASTTEXT = re.compile(r"(?<!\S)__label__(\S+)")
# Neither an e-mail address, nor a mention, nor a last cell of its own.
AFTER_AT = re.compile(r"(.*[^\s,;|])(?:@| @ )(-?\w[\w -]{0,40}\.?)\s*")


def tagged(lines: Sequence[str]) -> tuple[list[list[str]], tuple[str, ...] | None] | None:
    """If they are such lines: each one's text and label, and any names for these columns."""
    some = [bare(line[:200] + line[200:][-200:]) for line in spread(lines, 500) if line.strip()]
    first = re.split("[\t,;|]", next(filter(str.strip, lines), "").strip(" ,;"))
    if first[1:] and any(label_key(cell.strip('"')) in TEXT_NAMES for cell in first):
        return None  # a table with a header
    if sum(map(has_label_at_an_end, some)) > len(some) / 2:
        return from_fasttext([*map(bare, lines)]), NAMES
    labels = Column.of("", [found[2] for line in some if (found := AFTER_AT.fullmatch(line))])
    if labels.count > len(some) * 0.6 and 1 < labels.distinct <= max(3, labels.count / 3):
        rows = [bare(line).rsplit("@", 1) for line in lines]
        top = next(row for row in rows if row[0].strip())
        if label_key(top[0]) not in TEXT_NAMES and label_key(top[-1]) not in LABEL_NAMES:
            return rows, NAMES
        top += NAMES[len(top) :]  # a header, which may name only the texts
        return rows, None
    return None


def bare(line: str) -> str:
    """Without the quotes that a spreadsheet puts around it."""
    return line[1:-1].replace('""', '"') if well_quoted(line) else line


def has_label_at_an_end(line: str) -> bool:
    """And not in a cell of a CSV, where it would be followed by a separator."""
    first, last = line.split()[:1], line.split()[-1:]
    return any(re.fullmatch(r"__label__[^,;|]+", word) for word in first + last)


def from_fasttext(lines: Sequence[str]) -> list[list[str]]:
    labels = [FASTTEXT.findall(line) for line in lines]
    several = any(names[1:] for names in labels)
    return [
        [
            FASTTEXT.sub("", line).strip().removeprefix(", "),  # as its own examples have it
            json.dumps(names, ensure_ascii=False) if several and names else "".join(names),
        ]
        for line, names in zip(lines, labels, strict=True)
    ]
