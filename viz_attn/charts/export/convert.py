"""One call to vl-convert, as a program: JSON on standard input, and the file on standard output.

It has a process to itself because it aborts on text that it can't measure, and because it never
gives back the memory of its JavaScript engine.
"""

import json
import sys

import vl_convert

if __name__ == "__main__":
    function, arguments, font_folders = json.load(sys.stdin)
    for folder in font_folders:
        vl_convert.register_font_directory(folder)
    made = getattr(vl_convert, function)(**arguments)
    sys.stdout.buffer.write(made.encode() if isinstance(made, str) else made)
