"""The process that `isolated.read_files` starts: `python reader.py FOLDER PATH...`."""

import importlib.util
import sys
from pathlib import Path


def main(folder: Path, *paths: Path) -> None:
    # An empty stand-in for the package, whose own imports would triple the time to start.
    if spec := importlib.util.find_spec("viz_attn"):
        sys.modules.setdefault("viz_attn", importlib.util.module_from_spec(spec))
    from viz_attn.errors import InputError
    from viz_attn.files.isolated import send
    from viz_attn.files.model_files import read_here

    try:
        send(read_here(paths, folder), folder)
    except InputError as error:
        send(error, folder)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
