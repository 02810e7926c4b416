"""The Heads page on distilgpt2, from new text to painted picture, beside other viewers."""

import statistics
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode

from playwright.sync_api import Page, sync_playwright
from tokenizers import Tokenizer

from benchmarks import harness, peers
from viz_attn.hub import download

MODEL = "distilbert/distilgpt2"
# One token each. A new first word changes every map, so that no cache can answer.
OPENINGS = ("A", "One", "Our", "That", "This", "My", "Her", "His", "Each", "Some")
# How many times less than the fastest peer: text to picture, switching, bytes.
TARGETS = {32: (3, 1, None), 128: (7, 2, None), 512: (35, 10, 20)}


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


def compare(tokens: int, ours: list[float], peer: tuple[str, list[float]] | None) -> None:
    if not peer:
        first, switch, sent = ours
        print(f"{tokens} tokens: {first:.0f} ms to paint, {switch:.0f} to switch, {sent:.1f} MB")
        return
    names = (("text to picture", "ms"), ("switch layer", "ms"), ("sent", "MB"))
    for (name, unit), mine, other, target in zip(
        names, ours, peer[1], TARGETS[tokens], strict=True
    ):
        wanted = f" (target {target}x)" if target else ""
        harness.report(f"{tokens} tokens, {name}{wanted}", mine, other, peer[0], unit)


def cut(model: str, text: str, tokens: int) -> str:
    """The start of the text that the model reads as so many tokens, added ones included."""
    folder = download.on_disk(model) or download.plan(model).run()
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    typed = tokens - tokenizer.num_special_tokens_to_add(False)
    return text[: tokenizer.encode(text).offsets[typed - 1][1]]


@contextmanager
def opened(**query: object) -> Iterator[Page]:
    """Heads at this link, in the browser and window that the peers are measured in."""
    with harness.serve() as address, sync_playwright() as playwright:
        page = playwright.chromium.launch(**peers.BROWSER).new_page(viewport=peers.VIEWPORT)
        page.set_default_timeout(180_000)
        page.add_init_script(path=Path(__file__).with_suffix(".js"))
        page.goto(f"{address}/heads?{urlencode(query)}")
        page.locator(".attends p span").first.wait_for()
        settle(page)
        yield page


def run(options: Namespace) -> None:
    texts = {tokens: cut(MODEL, peers.PASSAGE, tokens) for tokens in options.tokens}
    with opened(model=MODEL, layer=0, head=0) as page:
        ours = {n: measure(page, text, n, options.repeats) for n, text in texts.items()}
    for n, text in texts.items():
        job = {"model": MODEL, "text": text, "output": "", "tokens": n}
        compare(n, ours[n], peers.fastest(options, peers.VIEWERS, **job))
