"""Starting the app, for this computer or for a room."""

import argparse
import os
import runpy
import socket
import sys
from collections.abc import Sequence

from viz_attn.errors import InputError
from viz_attn.loading import CLASSIFIERS
from viz_attn.settings import APP, check, names_in

BUNDLED = (*CLASSIFIERS, "tiny")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--room",
        nargs="?",
        const="",
        metavar="ADDRESS",
        help="open the app to the local network, under the public limits",
    )
    parser.add_argument(
        "--preload", metavar="MODELS", help="models to fetch and load at the start, with commas"
    )


def run(arguments: Sequence[str]) -> None:
    parser = argparse.ArgumentParser("viz-attn", allow_abbrev=False)
    add_arguments(parser)
    parser.add_argument("--server.port", dest="port", default=os.getenv("STREAMLIT_SERVER_PORT"))
    options, flags = parser.parse_known_args(arguments)
    if options.preload:
        os.environ["VIZ_ATTN_PRELOAD"] = options.preload
    if options.room is not None:
        options.port = options.port or "8501"  # or Streamlit might take another than links name
        os.environ.update(room(options.room or own_address(), options.port))
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")  # or PyTorch's threads spin on busy cores
    check()
    flags += ["--server.port", options.port] if options.port else []
    sys.argv = ["streamlit", "run", str(APP / "app.py"), *flags]
    runpy.run_module("streamlit", run_name="__main__")


def room(address: str, port: str) -> dict[str, str]:
    """The settings for a class. Any that the operator has made stand, but preloads are added to."""
    chosen = [name for name in names_in("preload") if name not in BUNDLED]
    settings = {
        "STREAMLIT_SERVER_ADDRESS": "0.0.0.0",
        "STREAMLIT_SERVER_ALLOWED_HOSTS": f"{address} localhost 127.0.0.1",
        "STREAMLIT_BROWSER_SERVER_ADDRESS": address,
        "VIZ_ATTN_URL": f"http://{address}:{port}",
    }
    settings = {name: os.getenv(name, value) for name, value in settings.items()}
    return settings | {"VIZ_ATTN_PRELOAD": ",".join([*BUNDLED, *chosen])}


def own_address() -> str:
    """The one that this computer would send from. Connecting a UDP socket sends nothing."""
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        try:
            probe.connect(("192.0.2.1", 9))  # reserved for documentation
        except OSError as error:
            raise InputError(
                "This computer's network address can't be found. Give it: --room 192.168.1.20."
            ) from error
        return probe.getsockname()[0]
