"""Times viz-attn beside its peers and baselines. Run it on an idle computer."""

import argparse
import subprocess
import sys
from importlib import import_module
from pathlib import Path

from benchmarks.peers import VIEWERS

PARTS = {  # each with the option that it can't do without
    "classifier": None,
    "commands": None,
    "start": None,
    "keystrokes": None,
    "following": "captum",
    "pages": None,
    "heads": None,
    "translation": None,
    "pytorch": None,
    "growth": None,
    "upload": None,
    "graphs": None,
    "training": "data",
    "collapse": "data",
    "scoring": "data",
    "room": None,
    "memory": None,
}
SIZES = (32, 128, 512)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("--only", nargs="+", choices=PARTS, default=list(PARTS), metavar="PART", help="%(choices)s")
    add("--captum", metavar="PYTHON", help="an interpreter with torch, transformers and captum")
    add("--peers", type=Path, metavar="DIR", help="where benchmarks/peers/setup put other viewers")
    add("--viewers", nargs="+", choices=VIEWERS, default=VIEWERS, help="which of those to time")
    add("--tokens", nargs="+", type=int, choices=SIZES, default=SIZES, help="in heads, translation")
    add("--data", type=Path, help="holds the corpora, as <corpus>/<split>.tsv.gz")
    add("--repeats", type=int, default=3, choices=range(1, 10), help="of the slower measurements")
    add("--minutes", type=int, default=10, help="of 30 visitors typing")
    add("--visitors", type=int, default=200, help="who come and go, in memory")
    add("--stayers", type=int, default=30, help="who stay, in memory")
    options = parser.parse_args()
    for part in options.only:
        if len(options.only) > 1:  # a process each, so that none warms up or weighs down another
            command = [sys.executable, "-m", "benchmarks", *sys.argv[1:], "--only", part]
            subprocess.run(command, check=True)
        elif (needed := PARTS[part]) and not getattr(options, needed):
            print(f"\n# {part}: skipped, without --{needed}")
        else:
            module = import_module(f"benchmarks.{part}")
            print(f"\n# {part}: {module.__doc__}".rstrip(), flush=True)
            module.run(options)


if __name__ == "__main__":
    main()
