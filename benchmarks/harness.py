"""A real server and a real browser, for benchmarks and tests alike, and a stopwatch."""

import os
import random
import shutil
import socket
import statistics
import subprocess
import sys
import threading
import time
import urllib.request
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil
from playwright.sync_api import Browser, Playwright, sync_playwright

ROOT = Path(__file__).resolve().parents[1]
STREAMLIT = (sys.executable, "-m", "streamlit", "run")
CHROMIUM = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
ECHO = ROOT / "benchmarks" / "echo.py"
PASSAGE = (ROOT / "benchmarks" / "passage.txt").read_text("utf-8")

Cost = tuple[float, float]  # ms, and added MB at the peak


@contextmanager
def serve(
    command: Sequence[str | Path] = (*STREAMLIT, ROOT / "app.py"),
    cwd: Path = ROOT,
    port: int = 0,
    **env: str,
) -> Iterator[str]:
    """Start a Streamlit server on a free port, and give its address once it answers."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = port or probe.getsockname()[1]
    flags = [f"--server.port={port}", "--server.headless=true"]
    with subprocess.Popen([*command, *flags], cwd=cwd, env=os.environ | env) as server:
        try:
            wait_for(f"http://localhost:{port}/_stcore/health", server)
            yield f"http://localhost:{port}"
        finally:
            server.kill()


def server() -> psutil.Process:
    [found] = [p for p in psutil.Process().children() if "--server.headless=true" in p.cmdline()]
    return found


def wait_until_idle() -> None:
    """Until the server has used next to no processor time for half a second."""
    while server().cpu_percent(0.5) > 5:
        pass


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
        yield launch(playwright)


def launch(playwright: Playwright) -> Browser:
    flags = ["--enable-unsafe-swiftshader"]  # WebGL without a GPU, for 3-D surfaces
    return playwright.chromium.launch(executable_path=CHROMIUM, args=flags)


def median_ms(function: Callable[[Any], object], inputs: Iterable[Any]) -> float:
    """The median time of one call on each input. The first call only warms up."""
    times = []
    for value in inputs:
        start = time.perf_counter()
        function(value)
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times[1:])


def command_ms(*arguments: str | Path, repeats: int) -> float:
    """The median time of a Python process with these arguments."""
    command, times = [sys.executable, *arguments], []
    for _ in range(repeats):
        start = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times)


def cost(work: Callable[[], object], process: psutil.Process) -> Cost:
    def megabytes() -> float:
        total = process.memory_info().rss
        for child in process.children():
            with suppress(psutil.Error):  # it has just ended
                if "child.py" in " ".join(child.cmdline()):  # before exec it mirrors its parent
                    total += child.memory_info().rss
        return total / 1e6

    def watch() -> None:
        while not done.wait(0.02):
            seen.append(megabytes())

    seen, done = [megabytes()], threading.Event()
    (watcher := threading.Thread(target=watch)).start()
    start = time.perf_counter()
    work()
    elapsed = time.perf_counter() - start
    done.set()
    watcher.join()
    return 1000 * elapsed, max(seen) - seen[0]


def reviews(count: int) -> list[tuple[str, str]]:
    """Texts of 5 to 60 of the passage's words, with labels that mean nothing."""
    rng, words = random.Random(0), PASSAGE.replace('"', "").split()
    texts = (" ".join(rng.choices(words, k=rng.randint(5, 60))) for _ in range(count))
    return [(text, rng.choice(["negative", "positive"])) for text in texts]


def report(name: str, ours: float, baseline: float, against: str, unit: str = "ms") -> None:
    ratio = f"{baseline / ours:.1f}x less" if ours < baseline else f"{ours / baseline:.1f}x more"
    line = f"{name:<50}{ours:>9.1f} {unit}   {against:<24}{baseline:>9.1f} {unit}   {ratio}"
    print(line, flush=True)
