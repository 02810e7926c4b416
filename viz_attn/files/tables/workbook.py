"""From a workbook to JSON.

It needs a process of its own, because the parser aborts when a sheet won't fit in memory: one stray
cell in the far corner is enough.
"""

import io
import json
import zipfile
from collections.abc import Iterator
from functools import partial
from xml.etree import ElementTree

from python_calamine import (
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

Range = tuple[tuple[int, int], tuple[int, int]]  # the first and the last (row, column)
ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def written(cell: object) -> str:
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def read(data: bytes, most_cells: int, wanted: str) -> str:
    """A hidden sheet is read only by its name."""
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    load = partial(book.get_sheet_by_name, load_merged_cells=False)
    heights = {name: load(name).height for name in names} if names[1:] else {}
    names = [name for name in names if heights.get(name, 1)] or names or [sheets[0].name]
    named = (sheet.name for sheet in sheets if sheet.name.casefold() == wanted.casefold())
    name = next(named, max(names, key=lambda name: heights.get(name, 0)))
    try:
        sheet = load(name, load_merged_cells=True)
        merged = sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        sheet, merged = load(name), list(merged_in_ods(data, name))
    cells = (sheet.total_height + 1) * (sheet.total_width + 1)
    rows = sheet.to_python(skip_empty_area=False) if cells <= most_cells else []
    texts = [list(map(written, row)) if row.count("") < len(row) else [] for row in rows]
    for (top, left), (bottom, _) in merged:  # a merged cell holds for each row beside it
        for row in texts[top + 1 : bottom + 1]:
            if row[left:] and texts[top]:
                row[left] = texts[top][left]
    others = [name for name in names if name != sheet.name]
    found = {"sheet": sheet.name, "others": others, "cells": cells, "rows": texts}
    return json.dumps(found, ensure_ascii=False)


def merged_in_ods(data: bytes, wanted: str) -> Iterator[Range]:
    sheet, row, column = None, 0, 0
    with zipfile.ZipFile(io.BytesIO(data)).open("content.xml") as content:
        for event, part in ElementTree.iterparse(content, ("start", "end")):
            kind = part.tag.removeprefix(ODS)
            if (event, kind) == ("start", "table"):
                sheet, row = part.get(f"{ODS}name"), 0
            elif (event, kind) == ("end", "table-row"):
                row, column = row + int(part.get(f"{ODS}number-rows-repeated", 1)), 0
                part.clear()
            elif event == "end" and kind in ("table-cell", "covered-table-cell"):
                if sheet == wanted and (spanned := part.get(f"{ODS}number-rows-spanned")):
                    yield (row, column), (row + int(spanned) - 1, column)
                column += int(part.get(f"{ODS}number-columns-repeated", 1))
