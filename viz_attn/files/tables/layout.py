"""Where a table lies in its grid: below any title, under a header or none, and how wide."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from viz_attn.errors import InputError
from viz_attn.files.tables.columns import LABEL_NAMES, NUMBER, TEXT_NAMES, Column, spread
from viz_attn.files.tables.grid import ABOVE_THE_DATA, Grid, check_limit
from viz_attn.text.labels import label_key

Row = list[str]
SAMPLE = 5_000  # rows that the columns are judged by
MOST_COLUMNS = 16_384  # as in Excel


@dataclass(frozen=True, eq=False)
class Layout:
    grid: Grid
    header: int | None  # the row that names the columns
    columns: list[Column]  # cells beyond the last have spilled out of it
    numbers: list[int]  # of the rows of data, from 1
    skipped: dict[str, list[int]]
    notes: tuple[str, ...]

    def row(self, number: int) -> Row:
        """With at least one cell for each column."""
        return widened(self.grid.rows[number - 1], len(self.columns))

    def rejoined(self, number: int, at: int) -> Row | None:
        """The row with its text, in column `at`, whole again. None if it did not spill."""
        cells, width, separator = self.row(number), len(self.columns), self.grid.separator
        extra = reach(cells) - width
        # A spreadsheet makes all rows as long as the header. There, it may be a side note.
        ragged = len(cells) > (len(self.grid.rows[self.header - 1]) if self.header else width)
        if separator and (ragged or (at == width - 1 and cells[width].strip())):
            end = at + extra + 1
            return [*cells[:at], separator.join(cells[at:end]), *cells[end:]]
        return None


def find_layout(grid: Grid, header: bool | None = None) -> Layout:
    """`header` says whether there is one. By default that is found out."""
    numbers = [number for number, row in enumerate(grid.rows, 1) if any(map(str.strip, row))]
    if not numbers:
        raise InputError(f"{grid.name} is empty. Copy or save it again.")
    empty = sorted(set(range(numbers[0], numbers[-1])).difference(numbers))
    rows = [grid.rows[number - 1] for number in numbers]
    if (widest := max(map(len, rows))) > MOST_COLUMNS:
        raise InputError(
            f"A row of {grid.name} has {widest:,} cells, and a table may have {MOST_COLUMNS:,} "
            "columns. Check its line ends, or keep only the texts and the labels."
        )
    later = spread(rows[min(ABOVE_THE_DATA, len(rows) // 2) :], SAMPLE)
    names, start, notes = grid.keys and list(grid.keys), 0, grid.notes
    lone = [*map(label_key, rows[0])] == TEXT_NAMES[:1]  # then every comma below is in a text
    width = len(grid.keys or ()) or (1 if lone else usual_width(later, grid.separator))
    if grid.keys is None:
        start, known = first_row(rows, later, width)
        if header is None and not known and (header := is_header(rows[start:], width)):
            notes += (f"Row {numbers[start]} was taken for the names of the columns.",)
        names = rows[start] if header or (known and header is None) else None
    above, first = numbers[:start], start + (grid.keys is None and names is not None)
    repeats = {n for n in numbers[first:] if grid.rows[n - 1] == names}
    data = [number for number in numbers[first:] if number not in repeats]
    if not data:
        raise InputError(f"{grid.name} has the names of its columns, but no rows below them.")
    check_limit(grid.name, len(data), "rows")
    below = tally_below(grid, data, set(empty))
    data = data[: len(data) - len(below)]
    sample = [grid.rows[number - 1] for number in spread(data, SAMPLE)]
    if names:
        whole = sample
        if grid.separator and not any(name.startswith(" ") for name in names):
            whole = [[cell for cell in row if cell[:1] != " "] for row in sample]  # those spilled
        width = max(reach(names), usual_reach(whole, 0.95) if width > 1 else 1)
        if width > len(names) and grid.separator:
            notes += (f"Rows have {width} cells, but only {len(names)} columns are named.",)
    check_limit(grid.name, width * len(data), "cells")  # short rows count as if filled up
    cells = by_column([row for row in sample if reach(row) <= width] or sample, width)
    titles = distinct(widened(names or [], width)[:width])
    columns = [Column.of(*pair) for pair in zip(titles, cells, strict=True)]
    skipped = {
        "stood above the table": above,
        "held a tally below the table": below,
        "held nothing": [number for number in empty if number > numbers[start]],
        "repeated the header": sorted(repeats),
    }
    return Layout(grid, numbers[start] if first > start else None, columns, data, skipped, notes)


def tally_below(grid: Grid, data: list[int], empty: set[int]) -> list[int]:
    """The last rows, after an empty one, if each has a number in a column of words."""

    def numeric(number: int) -> set[int]:
        return {i for i, cell in enumerate(grid.rows[number - 1]) if NUMBER.fullmatch(cell)}

    last = data[len(data) // 2 :][-ABOVE_THE_DATA:]
    for start in (i for i, number in enumerate(last) if number - 1 in empty):
        usual = set().union(*map(numeric, spread(data[: len(data) - len(last) + start], SAMPLE)))
        if all(numeric(number) - usual for number in last[start:]) and last[start] != data[0]:
            return last[start:]
    return []


def usual_width(rows: Sequence[Row], separator: str | None) -> int:
    """How many columns the rows have, going by them alone."""
    lengths = Counter(map(len, rows))
    if separator != "," or max(lengths.values()) >= len(rows) * 0.9:
        return usual_reach(rows, 0.05)
    # Commas in texts without quotes. If nothing beside them repeats, each line is one text.
    beside = (Column.of("", [widened(row, 2)[i] for row in rows]) for i in (0, 1, -1))
    if any(column.repeats and column.count > len(rows) * 0.8 for column in beside):
        return max(2, usual_reach(rows, 0.95))
    return 1


def usual_reach(rows: Sequence[Row], share: float) -> int:
    """The last column that this share of the rows gets to."""
    return sorted(map(reach, rows), reverse=True)[int(len(rows) * share)]


def first_row(rows: Sequence[Row], later: Sequence[Row], width: int) -> tuple[int, bool]:
    """Where the table begins, and whether that row has a well-known name of a column."""
    top = rows[:ABOVE_THE_DATA]
    needed = min(width, max(2, sorted(map(filled, later))[len(later) // 5]))
    for place, row in enumerate(top):
        named = any(label_key(cell) in TEXT_NAMES + LABEL_NAMES for cell in row if len(cell) < 20)
        if named and filled(row) >= min(width, 2) and not like_the_rest(row, rows):
            return place + any(names_better(row, below) for below in top[place + 1 :][:1]), True
    # pandas leaves the first name empty
    counts = (filled(row) + (filled(row) > 1 > len(row[0])) for row in top)
    return next((i for i, count in enumerate(counts) if count >= needed), 0), False


def names_better(row: Row, below: Row) -> bool:
    """Whether the next row is the header: under a title such as “Reviews”, or merged with it."""
    upper, lower = [*map(label_key, row)], [*map(label_key, below)]
    merged = any(a == b and a in TEXT_NAMES for a, b in zip(upper, lower, strict=False))
    return upper != lower and (merged or {TEXT_NAMES[0], LABEL_NAMES[0]} <= {*lower})


def is_header(rows: Sequence[Row], width: int) -> bool:
    """Whether the first row is unlike the others."""
    first, sample = rows[0], spread(rows[1:], SAMPLE)
    if not sample or like_the_rest(first, rows):
        return False
    below = list(by_column(sample, width))
    columns = [Column.of("", cells) for cells in below]
    if any(len(cell) > 150 or cell.rstrip().endswith((".", "!", "。", "！")) for cell in first):
        # It reads like a text, so something beside it must be no number, or no label.
        pairs = zip(first, columns, below, strict=False)
        return any(name.strip() and (c.numeric or all_recur(cells)) for name, c, cells in pairs)
    if width > 1 and any(column.repeats or column.numeric for column in columns):
        return True
    names = [Column.of("", [cell]) for cell in first]
    return all(name.words <= 1 for name in names) and any(c.words >= 3 for c in columns)


def all_recur(cells: Sequence[str]) -> bool:
    """Whether a value that stood alone among these would be a surprise."""
    counts = Counter(label_key(cell) for cell in cells if cell.strip())
    return len(counts) > 1 and sum(count == 1 for count in counts.values()) < counts.total() / 50


def like_the_rest(row: Row, rest: Sequence[Row]) -> bool:
    """Whether it has a number, or a cell that recurs in its column."""
    if {TEXT_NAMES[0], LABEL_NAMES[0]} <= {*map(label_key, row)}:
        return False
    if any(NUMBER.fullmatch(cell) for cell in row):
        return not any(label_key(cell) in (TEXT_NAMES[0], LABEL_NAMES[0]) for cell in row)

    def placed(cells: Row) -> set[tuple[int, str]]:
        return set(enumerate(label_key(cell[:100]) + cell[100:] for cell in cells))

    own = {(i, cell) for i, cell in placed(row) if cell not in ("", TEXT_NAMES[0], LABEL_NAMES[0])}
    return any(own & placed(other) for other in spread(rest, SAMPLE) if other != row)


def distinct(names: Row) -> Row:
    seen: Counter[str] = Counter()
    titles = []
    for number, name in enumerate(names, 1):
        title = " ".join(name.split()) or f"Column {number}"
        seen[title] += 1
        titles.append(title if seen[title] == 1 else f"{title} (column {number})")
    return titles


def by_column(rows: Sequence[Row], width: int) -> Iterator[tuple[str, ...]]:
    return zip(*(widened(row, width)[:width] for row in rows), strict=True)


def filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def reach(row: Row) -> int:
    """The number of the last cell that holds something."""
    return next((i for i in range(len(row), 0, -1) if row[i - 1].strip()), 0)


def widened(row: Row, width: int) -> Row:
    return row if len(row) >= width else row + [""] * (width - len(row))
