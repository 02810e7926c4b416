"""From the command to the first page and heatmap, against an app that only echoes a text."""

import statistics
import time
from argparse import Namespace
from pathlib import Path

from playwright.sync_api import Browser

from benchmarks.harness import ECHO, ROOT, STREAMLIT, chromium, command_ms, report, serve


def start(browser: Browser, app: Path, picture: str) -> tuple[float, float]:
    page, began = browser.new_page(), time.perf_counter()
    with serve([*STREAMLIT, app]) as address:  # both apps get this project's settings
        page.goto(address, wait_until="commit")
        times = []
        for selector in ("textarea, input[type=text]", picture):
            page.locator(selector).first.wait_for(state="attached", timeout=120_000)
            times.append(1000 * (time.perf_counter() - began))
    page.close()
    return times[0], times[1]


def run(options: Namespace) -> None:
    with chromium() as browser:
        runs = [
            (
                start(browser, ECHO, "input")[0],
                command_ms("-c", "import os, tensorflow; os._exit(0)", repeats=1),
                *start(browser, ROOT / "app.py", ".va-text"),
            )
            for _ in range(options.repeats)
        ]
    echo, tensorflow, page, heatmap = map(statistics.median, zip(*runs, strict=True))
    report("first page (target 1.5x)", page, echo, "Streamlit echo")
    report("first heatmap (target 1.3x)", heatmap, echo + tensorflow, "echo + import tensorflow")
