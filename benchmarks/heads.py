"""The Heads page on distilgpt2, from new text to painted picture, beside other viewers."""

import json
import statistics
from argparse import Namespace
from pathlib import Path
from typing import Any

from playwright.sync_api import Page, sync_playwright

from benchmarks import harness
from viz_attn.hub import download

MODEL = "distilbert/distilgpt2"
# One token each. A new first word changes every map, so that no cache can answer.
OPENINGS = ("A", "One", "Our", "That", "This", "My", "Her", "His", "Each", "Some")
# How many times less than the fastest peer: text to picture, switching, bytes.
TARGETS = {32: (2, 1, None), 128: (4, 2, None), 512: (20, 10, 20)}


def settle(page: Page) -> None:
    """Wait until nothing has arrived for a second."""
    received = None
    while received != (received := page.evaluate("received")):
        page.wait_for_timeout(1000)
        page.wait_for_selector('[data-test-script-state="notRunning"]')


def run_once(page: Page, text: str, tokens: int) -> tuple[float, float, float]:
    """Text to picture and switching in ms, and the MB sent for the text and three switches."""
    before = page.evaluate("received")
    first = page.evaluate("text => timeToPaint(() => enter(text))", text)
    if (found := page.locator(".attends p span").count()) != tokens:
        raise SystemExit(f"The {tokens}-token text has {found} tokens.")
    switches = []
    for layer in (1, 2, 3):
        settle(page)
        name = f"Layer {layer}, head 0"
        switches.append(page.evaluate("name => timeToPaint(() => choose(name))", name))
    settle(page)
    return first, statistics.median(switches), (page.evaluate("received") - before) / 1e6


def measure(page: Page, text: str, tokens: int, repeat: int) -> list[float]:
    """The medians. The first run only warms the model at this length."""
    rest = text.split(" ", 1)[1]
    runs = [run_once(page, f"{word} {rest}", tokens) for word in OPENINGS[: repeat + 1]]
    return [statistics.median(column) for column in zip(*runs[1:], strict=True)]


def compare(tokens: int, ours: list[float], rows: list[dict[str, Any]]) -> None:
    drew = [
        row
        for row in rows
        if row["tokens"] == tokens and None not in (row["python_s"], row["first_picture_s"])
    ]
    if not drew:
        first, switch, sent = ours
        print(f"{tokens} tokens: {first:.0f} ms to paint, {switch:.0f} to switch, {sent:.1f} MB")
        return
    peer = min(drew, key=lambda row: row["python_s"] + row["first_picture_s"])
    wait = 1000 * (peer["python_s"] + peer["first_picture_s"])
    theirs = (wait, peer["switch_s"] and 1000 * peer["switch_s"], peer["payload_mb"])
    names = (("text to picture", "ms"), ("switch layer", "ms"), ("sent", "MB"))
    for (name, unit), mine, other, target in zip(names, ours, theirs, TARGETS[tokens], strict=True):
        wanted = f" (target {target}x)" if target else ""
        label = f"{tokens} tokens, {name}{wanted}"
        harness.report(label, mine, other or float("inf"), peer["peer"], unit)


def run(options: Namespace) -> None:
    rows = json.loads(options.peers.read_text())["results"] if options.peers else []
    if not download.on_disk(MODEL):
        download.plan(MODEL).run()
    with harness.serve() as address, sync_playwright() as playwright:
        # The browser and window that the peers are measured in.
        browser = playwright.chromium.launch(
            executable_path=harness.CHROMIUM, args=["--disable-gpu"]
        )
        page = browser.new_page(viewport={"width": 1400, "height": 950})
        page.set_default_timeout(180_000)
        page.add_init_script(path=Path(__file__).with_suffix(".js"))
        page.goto(f"{address}/heads?model={MODEL}&layer=0&head=0")
        page.locator(".attends p span").first.wait_for()
        settle(page)
        for tokens in TARGETS:
            text = (options.texts / f"{tokens}.txt").read_text("utf-8")
            compare(tokens, measure(page, text, tokens, options.repeats), rows)
