"""The user's own table, with the predictions beside it."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence

from viz_attn.evaluation.scores import Evaluation
from viz_attn.files.tables.layout import reach, widened
from viz_attn.files.tables.table import Sheet, Table
from viz_attn.text.labels import names_of

Cell = str | int | float
YES_OR_NO = {True: "yes", False: "no"}
FORMULA = re.compile(r"(?!-?\d[\d.,]*([eE][-+]?\d+)?\Z)'*(\s*[-=+@＝＋－＠]|[\t\r])")


def added_columns(table: Table, result: Evaluation) -> list[str]:
    """Named unlike any of the table's own, which may be an earlier download."""
    names = ["prediction", *["right"] * bool(table.labels)]
    names += ["learned from"] * bool(result.learned.any())
    kind = "score" if result.linear else "p"
    names += ["top words", *(f"{kind}({name})" for name in result.class_names)]
    own, again = {*sheet_of(table).names}, 1
    while own.intersection(found := [f"{x} {again}" if again > 1 else x for x in names]):
        again += 1
    return found


def added_cells(
    table: Table, result: Evaluation, top_words: Sequence[Sequence[str]]
) -> Iterator[tuple[int, list[Cell]]]:
    """For each text that was scored, its row in the file and its cells in `added_columns`."""
    marked = result.learned.any()
    for place, row in enumerate(result.rows.tolist()):
        cells: list[Cell] = [result.answer(place)]
        if table.labels:
            cells.append(YES_OR_NO[result.right[place]] if result.known[place] else "")
        if marked:
            cells.append(YES_OR_NO[result.learned[place]])
        shares = result.probabilities[place].round(6).tolist()
        yield table.rows[row], [*cells, " ".join(top_words[row]), *shares]


def prediction_rows(
    table: Table, result: Evaluation, top_words: Sequence[Sequence[str]]
) -> Iterator[list[Cell]]:
    """Every row and column of the file, in its place, with more columns to the right of them."""
    sheet, names = sheet_of(table), added_columns(table, result)
    width = max(len(sheet.names), *map(reach, sheet.rows))
    added: dict[int | None, Sequence[Cell]] = {sheet.header: names}
    added |= added_cells(table, result, top_words)
    if sheet.header is None:
        yield [*widened(list(sheet.names), width), *names]
    for number, row in enumerate(sheet.rows, 1):
        yield [*widened(row, width)[:width], *added.get(number, [""] * len(names))]


def sheet_of(table: Table) -> Sheet:
    """Of a shared table, only the texts and the labels are left, in their rows."""
    if table.sheet:
        return table.sheet
    columns = table.text_column, table.second_column, "label" if table.labels else None
    names = [name for name in columns if name]
    rows: list[list[str]] = [names, *[[]] * (table.rows[-1] - 1)]
    for place, number in enumerate(table.rows):
        label = [", ".join(names_of(table.labels[place]))] if table.labels else []
        text = table.texts[place]
        rows[number - 1] = [*(text if table.second_column else [text]), *label]
    return Sheet(rows, 1 if table.rows[0] > 1 else None, names)


def as_csv(rows: Iterable[Sequence[Cell | None]]) -> bytes:
    """With the mark that tells Excel it is UTF-8, and an apostrophe before would-be formulas.

    One that already has an apostrophe gets another, so that taking one off always gives the text.
    """
    stream = io.StringIO()
    csv.writer(stream, quoting=csv.QUOTE_NONNUMERIC).writerows(
        [f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell for cell in row]
        for row in rows
    )
    return stream.getvalue().encode("utf-8-sig")
