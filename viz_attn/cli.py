"""The `viz-attn` command."""

import argparse
import importlib
import runpy
import sys
from collections.abc import Sequence
from pathlib import Path

from viz_attn.errors import InputError

COMMANDS = ["explain", "evaluate", "train"]  # the modules of viz_attn.commands


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="viz-attn",
        usage="viz-attn [STREAMLIT FLAGS]\n       viz-attn COMMAND ...",
        description="With no command, starts the app. Streamlit gets any flags: --server.port 80.",
    )
    commands = top.add_subparsers(title="commands", prog="viz-attn", required=True)
    for name in COMMANDS:
        module = importlib.import_module(f"viz_attn.commands.{name}")
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        command.set_defaults(run=module.run)
        module.add_arguments(command)
    return top


def main(arguments: Sequence[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    if not arguments or (arguments[0].startswith("--") and arguments[0] != "--help"):
        return start_app(arguments)
    options = parser().parse_args(arguments)
    try:
        options.run(options)
    except InputError as error:
        sys.exit(f"viz-attn: {error}")


def start_app(flags: Sequence[str]) -> None:
    """Run the wheel's copy of the app, or else the checkout's."""
    package = Path(__file__).parent
    folder = package / "_app" if (package / "_app").is_dir() else package.parent
    sys.argv = ["streamlit", "run", str(folder / "app.py"), *flags]
    runpy.run_module("streamlit", run_name="__main__")
