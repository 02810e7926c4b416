"""A real server and a real browser, for benchmarks and tests alike, and a stopwatch."""

import os
import shutil
import socket
import statistics
import subprocess
import sys
import time
import urllib.request
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser, sync_playwright

ROOT = Path(__file__).resolve().parents[1]
STREAMLIT = (sys.executable, "-m", "streamlit", "run")
CHROMIUM = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")


@contextmanager
def serve(
    command: Sequence[str | Path] = (*STREAMLIT, ROOT / "app.py"), cwd: Path = ROOT, **env: str
) -> Iterator[str]:
    """Start a Streamlit server on a free port, and give its address once it answers."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    flags = [f"--server.port={port}", "--server.headless=true"]
    with subprocess.Popen([*command, *flags], cwd=cwd, env=os.environ | env) as server:
        try:
            wait_for(f"http://localhost:{port}/_stcore/health", server)
            yield f"http://localhost:{port}"
        finally:
            server.kill()


def wait_for(address: str, server: subprocess.Popen[bytes]) -> None:
    deadline = time.monotonic() + 120
    while server.poll() is None and time.monotonic() < deadline:
        try:
            urllib.request.urlopen(address, timeout=5).close()
            return
        except OSError:
            time.sleep(0.05)
    raise RuntimeError("The server did not start.")


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        flags = ["--enable-unsafe-swiftshader"]  # WebGL without a GPU, for 3-D surfaces
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=flags)


def median_ms(function: Callable[[Any], object], inputs: Iterable[Any]) -> float:
    """The median time of one call on each input. The first call only warms up."""
    times = []
    for value in inputs:
        start = time.perf_counter()
        function(value)
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times[1:])


def report(name: str, ours: float, baseline: float, against: str, unit: str = "ms") -> None:
    ratio = f"{baseline / ours:.1f}x less" if ours < baseline else f"{ours / baseline:.1f}x more"
    print(f"{name:<42}{ours:>9.1f} {unit}   {against:<24}{baseline:>9.1f} {unit}   {ratio}")
