"""A table's predictions, as rows for a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence

from viz_attn.evaluation.scoring import NO_CLASS, Evaluation
from viz_attn.files.tables.table import Table

Cell = str | int | float
FORMULA = re.compile(r"(?!-?\d+(\.\d+)?\Z)'*(\s*[-=+@＝＋－＠]|[\t\r])")


def prediction_rows(
    table: Table, evaluation: Evaluation, top_words: Sequence[Sequence[str]]
) -> Iterator[list[Cell]]:
    """The header, and then a row for each text that was scored."""
    e, names = evaluation, evaluation.class_names
    judging = ["label", "right"] if table.labels else []
    yield ["row", "text", *judging, "prediction", "top words", *(f"p({name})" for name in names)]
    for row, truth, best, shares in zip(e.rows, e.truth, e.predicted, e.probabilities, strict=True):
        right = "" if truth == NO_CLASS else "yes" if truth == best else "no"
        judging = [table.labels[row], right] if table.labels else []
        answer = [names[best], " ".join(top_words[row]), *shares.round(6).tolist()]
        yield [table.rows[row], table.texts[row], *judging, *answer]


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
