"""CSV and TSV, quoted or not."""

import csv
import re
from collections.abc import Iterator

from viz_attn.errors import InputError

SEPARATORS = "\t;,|"
TOLD = r'(?i)"?sep=([\t;,|])"?\n|"?(?:text|label)"?([\t;,|])'  # by Excel, or by the header
SNIFFED_CHARACTERS, SNIFFED_LINES = 30_000, 100
MOST_REREADING = 20  # times the whole file, in search of closing quotes

csv.field_size_limit(2**31 - 1)  # an overlong text is refused later, by its row


def separator_of(text: str) -> str:
    from clevercsv import Detector  # slow to import

    if told := re.match(TOLD, text):
        return told[1] or told[2]
    lines = text[:SNIFFED_CHARACTERS].replace("\0", "").splitlines()[:SNIFFED_LINES]
    sample = "\n".join(lines[:-1] if len(lines) > 1 and len(text) > SNIFFED_CHARACTERS else lines)
    found = Detector().detect(sample, delimiters=list(SEPARATORS))
    if found and found.delimiter:
        return found.delimiter
    return next((s for s in SEPARATORS if all(s in line for line in lines if line.strip())), ",")


def records(name: str, text: str, separator: str, stray: list[int]) -> Iterator[list[str]]:
    """Each row's cells. A row whose quotes don't pair up is read as written, and put in `stray`."""
    lines = text.removesuffix("\n").split("\n")
    if separator == "\t" and unquoted(text, lines):
        yield from (line.split("\t") for line in lines)
        return
    spaced = f'{separator} "' in text and spaced_out(lines, separator)
    done = rows = wasted = 0
    while done < len(lines):
        start, rest = done, (lines[i] + "\n" for i in range(done, len(lines)))
        reader = csv.reader(rest, delimiter=separator, skipinitialspace=spaced, strict=True)
        try:
            for cells in reader:
                done, rows = start + reader.line_num, rows + 1
                yield cells
        except csv.Error as error:
            wasted += start + reader.line_num - done
            if wasted > MOST_REREADING * len(lines) + 100_000:
                raise InputError(
                    f"Many rows of {name}, from row {stray[0]:,} on, open a quote that never "
                    "closes. Save it again with a spreadsheet or a CSV library."
                ) from error
            yield lines[done].split(separator)
            done, rows = done + 1, rows + 1
            stray.append(rows)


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
