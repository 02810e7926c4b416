"""A program that turns a workbook on its input into JSON on its output.

It is a process of its own, because the parser aborts when a sheet won't fit in memory: one stray
cell in the far corner is enough. Its arguments are the most cells to read, and a sheet's name.
"""

import io
import json
import sys
from typing import Any

from python_calamine import CalamineWorkbook, SheetTypeEnum


def written(cell: object) -> str:
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def read(data: bytes, most_cells: int, wanted: str) -> dict[str, Any]:
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    names = [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    heights = {name: book.get_sheet_by_name(name).height for name in names} if names[1:] else {}
    names = [name for name in names if heights.get(name, 1)] or names
    named = (name for name in names if name.casefold() == wanted.casefold())
    sheet = book.get_sheet_by_name(next(named, max(names, key=lambda name: heights.get(name, 0))))
    cells = (sheet.total_height + 1) * (sheet.total_width + 1)
    rows = sheet.to_python(skip_empty_area=False) if cells <= most_cells else []
    texts = [list(map(written, row)) if row.count("") < len(row) else [] for row in rows]
    return {"sheets": names, "sheet": sheet.name, "cells": cells, "rows": texts}


if __name__ == "__main__":
    if sys.platform == "linux":  # the parser lays out a sheet's empty cells before we can count
        import resource

        allowed, (_, most) = 10**9 + 80 * int(sys.argv[1]), resource.getrlimit(resource.RLIMIT_AS)
        resource.setrlimit(resource.RLIMIT_AS, (allowed if most < 0 else min(allowed, most), most))
    print(json.dumps(read(sys.stdin.buffer.read(), int(sys.argv[1]), sys.argv[2])))
