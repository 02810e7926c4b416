"""Times viz-attn beside its peers and baselines. Run it on an idle computer."""

import argparse
import subprocess
import sys
from importlib import import_module
from pathlib import Path

PARTS = {  # each with the option that it can't do without
    "classifier": None,
    "commands": None,
    "start": None,
    "keystrokes": None,
    "following": "captum",
    "pages": None,
    "heads": "texts",
    "growth": None,
    "upload": None,
    "graphs": None,
    "training": "data",
    "collapse": "data",
    "scoring": "data",
    "room": None,
    "memory": None,
}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("--only", nargs="+", choices=PARTS, default=list(PARTS), metavar="PART", help="%(choices)s")
    add("--captum", metavar="PYTHON", help="an interpreter with torch, transformers and captum")
    add("--texts", type=Path, help="holds 32.txt, 128.txt and 512.txt, that many GPT-2 tokens long")
    add(
        "--peers",
        type=Path,
        help="other viewers' times on those texts and this computer: JSON with `results`, rows of"
        " peer, tokens, python_s, first_picture_s, switch_s and payload_mb",
    )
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
