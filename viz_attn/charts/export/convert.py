"""vl-convert, for a child process: it aborts on text that it can't measure, and never gives back
the memory of its JavaScript engine."""

from typing import Any

import vl_convert


def convert(function: str, arguments: dict[str, Any], font_folders: list[str]) -> str | bytes:
    for folder in font_folders:
        vl_convert.register_font_directory(folder)
    return getattr(vl_convert, function)(**arguments)
