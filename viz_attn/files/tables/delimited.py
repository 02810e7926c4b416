"""CSV and TSV, quoted or not."""

import csv
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

from viz_attn.errors import InputError
from viz_attn.files.tables.columns import spread
from viz_attn.text.labels import label_key
from viz_attn.text.wording import rows_that

SEPARATORS = "\t;,|"
TOLD = r'(?i)"?sep=([\t;,|])"?\n|"?(?:text|label)"?([\t;,|])'  # by Excel, or by the header
SNIFFED_CHARACTERS, SNIFFED_LINES = 30_000, 100
MOST_REREADING = 20  # times the whole file, in search of closing quotes
READING = threading.Lock()


class AsWritten(list[str]):
    """The cells of a line whose quotes belong to its text."""


class Spanning(list[str]):
    """The cells of a row that takes several lines."""

    def __init__(self, cells: list[str], lines: Iterator[list[str]]) -> None:
        super().__init__(cells)
        self.split = lines

    @cached_property
    def lines(self) -> list[list[str]]:
        """The cells of each, were they rows of their own."""
        return list(self.split)


@contextmanager
def long_cells() -> Iterator[None]:
    """An overlong text is refused later, by its row. The csv module's limit is the program's."""
    with READING:
        usual = csv.field_size_limit(2**31 - 1)
        try:
            yield
        finally:
            csv.field_size_limit(usual)


def separator_of(text: str) -> str:
    if told := re.match(TOLD, text):
        return told[1] or told[2]
    from clevercsv import Detector  # slow to import

    lines = text[:SNIFFED_CHARACTERS].replace("\0", "").splitlines()[:SNIFFED_LINES]
    sample = "\n".join(lines[:-1] if len(lines) > 1 and len(text) > SNIFFED_CHARACTERS else lines)
    found = Detector().detect(sample, delimiters=list(SEPARATORS))
    if found and found.delimiter:
        return found.delimiter
    return next((s for s in SEPARATORS if all(s in line for line in lines if line.strip())), ",")


def records(name: str, text: str, lines: list[str], separator: str) -> Iterator[list[str]]:
    """Each row's cells. A row whose quotes don't pair up is read as written."""
    if separator == "\t" and unquoted(text, lines):
        yield from (line.split("\t") for line in lines)
        return
    spaced = f'{separator} "' in text and spaced_out(lines, separator)
    done = rows = wasted = first_stray = 0
    while done < len(lines):
        start, rest = done, (lines[i] + "\n" for i in range(done, len(lines)))
        reader = csv.reader(rest, delimiter=separator, skipinitialspace=spaced, strict=True)
        try:
            for cells in reader:
                if (end := start + reader.line_num) > done + 1:
                    cells = Spanning(cells, (line.split(separator) for line in lines[done:end]))
                done, rows = end, rows + 1
                yield cells
        except csv.Error as error:
            wasted += start + reader.line_num - done
            if wasted > MOST_REREADING * len(lines) + 100_000:
                raise InputError(
                    f"Many rows of {name}, from row {first_stray:,} on, open a quote that never "
                    "closes. Save it again with a spreadsheet or a CSV library."
                ) from error
            yield AsWritten(lines[done].split(separator))
            done, rows = done + 1, rows + 1
            first_stray = first_stray or rows


def without_swallowed(rows: list[list[str]]) -> tuple[list[list[str]], list[str]]:
    """Parts the rows between two stray quotes, which pair up by chance. Also gives the notes.

    They are told from one text of several lines in that each has a label, or an id, in its place.
    """
    spanning = [row for row in rows if isinstance(row, Spanning)]
    filled = (len(line) >= len(row) for row in spanning for line in row.lines if any(line))
    doubtful = bool(spanning) and all(filled)  # or else the file's writer does quote line breaks
    if doubtful:
        usual = set().union(*map(marks, spread([row for row in rows if type(row) is list], 5_000)))

        def parted(row: list[str]) -> list[list[str]]:
            lines = row.lines if isinstance(row, Spanning) and row[1:] else []
            places = [{at for at, _ in marks(line) & usual} for line in lines if any(line)]
            if places and set.intersection(*places):
                return [AsWritten(line) if '"' in "".join(line) else line for line in lines]
            return [row]

        rows = [part for row in rows for part in parted(row)]
    told: dict[type, str] = {AsWritten: "had quotes that don't pair up, which were kept as text"}
    if doubtful:
        told[Spanning] = "had several lines between two quotes, which were read as one text"
    found = {kind: [i for i, row in enumerate(rows, 1) if type(row) is kind] for kind in told}
    return rows, [rows_that(found[kind], what) for kind, what in told.items() if found[kind]]


def marks(cells: list[str]) -> set[tuple[int, str]]:
    """The short cells with their places, counted from either end. Any id in front is alike."""
    keys = [label_key(cell[:100]) for cell in cells]
    placed = {(at, key) for i, key in enumerate(keys) for at in (i, i - len(keys))}
    ids = {(0, "an id") for key in keys[:1] if key.isdecimal()}
    return {(at, key) for at, key in placed if 0 < len(key) < 40} | ids


def spaced_out(lines: list[str], separator: str) -> bool:
    """Whether it was typed as `a, "b, c"`, so that a quote after a space opens a cell."""
    some = [line for line in lines[:SNIFFED_LINES] if separator in line]
    widths = set(map(len, csv.reader(some, delimiter=separator, skipinitialspace=True)))
    return len(widths) == 1 and some[0].count(separator) == some[0].count(separator + " ")


def unquoted(text: str, lines: list[str]) -> bool:
    """Whether a TSV's quotes belong to its texts: each line is a row, and no writer quotes so."""
    if '"' not in text:
        return True
    tabs = {line.count("\t") for line in lines if line.strip()}
    cells = (cell for line in lines if '"' in line for cell in line.split("\t") if '"' in cell)
    return len(tabs) == 1 and tabs != {0} and not all(map(well_quoted, cells))


def well_quoted(cell: str) -> bool:
    return len(cell) > 1 and cell[0] == cell[-1] == '"' and '"' not in cell[1:-1].replace('""', "")
