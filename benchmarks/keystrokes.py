"""The Classifier page in a browser, against an app that only echoes the text (target 2x)."""

import statistics
from argparse import Namespace
from pathlib import Path

from playwright.sync_api import Browser

from benchmarks.harness import (
    ECHO,
    PASSAGE,
    ROOT,
    STREAMLIT,
    chromium,
    report,
    serve,
    wait_until_idle,
)

START, KEYS = PASSAGE[:130], PASSAGE[130:190]  # from about 28 tokens to 42
PACES = {"one key at a time": 700, "typing 12 keys a second": 80}  # ms between keys

# For each key, the time until the frame after the picture first holds that key's text.
WATCH = """selector => {
  const waiting = [];
  window.delays = [];
  addEventListener("input", (event) => {
    const text = event.composedPath()[0].value;
    if (!text.endsWith(" ")) waiting.push([text.length, performance.now()]);
  }, true);
  new MutationObserver(() => {
    const shown = document.querySelector(selector)?.textContent.length;
    while (waiting.length && waiting[0][0] <= shown) {
      const [, start] = waiting.shift();
      requestAnimationFrame(() => setTimeout(() => delays.push(performance.now() - start)));
    }
  }).observe(document.body, { subtree: true, childList: true, characterData: true });
}"""


def measure(browser: Browser, app: Path, picture: str, query: str = "") -> dict[str, float]:
    times = {}
    with serve([*STREAMLIT, app]) as address:  # both apps get this project's settings
        page = browser.new_page()
        page.set_default_timeout(120_000)
        page.goto(address + query)
        box = page.get_by_label("Text", exact=True)
        box.fill(START)
        page.locator(picture, has_text=START).wait_for()
        wait_until_idle()
        page.evaluate(WATCH, picture)
        half = len(KEYS) // 2
        for (name, pace), keys in zip(PACES.items(), (KEYS[:half], KEYS[half:]), strict=True):
            box.press_sequentially(keys, delay=pace)
            page.wait_for_timeout(2_000)
            delays = page.evaluate("delays.splice(0)")
            times[name], times[f"{name}, at worst"] = statistics.median(delays), max(delays)
        page.close()
    return times


def run(options: Namespace) -> None:
    with chromium() as browser:
        echo = measure(browser, ECHO, '[data-testid="stText"]')
        ours = measure(browser, ROOT / "app.py", ".va-text")
    for name in ours:
        report(name, ours[name], echo[name], "Streamlit echo")
