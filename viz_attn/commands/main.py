"""The `viz-attn` command."""

import argparse
import importlib
import os
import signal
import sys
from collections.abc import Sequence

from viz_attn.commands import app
from viz_attn.errors import InputError

COMMANDS = ["explain", "evaluate", "train"]  # the modules of viz_attn.commands


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="viz-attn",
        usage="viz-attn [--room] [--preload MODELS] [STREAMLIT FLAGS]\n       viz-attn COMMAND ...",
        description="With no command, starts the app. Streamlit gets any flags: --server.port 80.",
    )
    app.add_arguments(top)
    commands = top.add_subparsers(title="commands", prog="viz-attn", required=True)
    for name in COMMANDS:
        module = importlib.import_module(f"viz_attn.commands.{name}")
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        command.set_defaults(run=module.run)
        module.add_arguments(command)
    return top


def main(arguments: Sequence[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        if not arguments or (arguments[0].startswith("--") and arguments[0] != "--help"):
            return app.run(arguments)
        options = parser().parse_args(arguments)
        options.run(options)
        sys.stdout.flush()
    except InputError as error:
        sys.exit(f"viz-attn: {error}")
    except BrokenPipeError:  # as after `| head`; Python would complain again on leaving
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
