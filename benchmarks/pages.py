"""Each page in a browser, from a click until it stops changing, against an echo's keystroke."""

import statistics
from argparse import Namespace

from playwright.sync_api import Locator, Page

from benchmarks.harness import ECHO, ROOT, STREAMLIT, chromium, report, serve, wait_until_idle

CONTROLS = {  # on each page, one that needs no new run of a model
    "Heads": "Switch heads off",
    "Masks": "How this works",
    "Positions": "How this works",
    "Dataset": "Contribution",
    "Your model": "Train on a table",
    "Classifier": "Contribution",
}
WATCH = """() => {
  const end = () => (window.ended = performance.now());
  const observer = new MutationObserver(() => requestAnimationFrame(end));
  const changes = { subtree: true, childList: true, characterData: true };
  const begin = () => {
    const shadows = [...document.querySelectorAll(".stMain *")].flatMap((n) => n.shadowRoot ?? []);
    for (const root of [document.body, ...shadows]) observer.observe(root, changes);
    window.began = performance.now();
  };
  for (const type of ["click", "input"]) addEventListener(type, begin, true);
}"""


def took(page: Page) -> float:
    wait_until_idle()
    page.wait_for_function("window.ended > began && performance.now() > ended + 1000", polling=200)
    return page.evaluate("ended - began")


def click(target: Locator) -> float:
    target.first.click()
    return took(target.page)


def press(box: Locator) -> float:
    box.press("a")
    return took(box.page)


def run(options: Namespace) -> None:
    with chromium() as browser:
        page = browser.new_page()
        page.set_default_timeout(120_000)
        with serve([*STREAMLIT, ECHO]) as address:
            page.goto(address)
            page.get_by_label("Text").wait_for()
            page.evaluate(WATCH)
            echo = statistics.median(press(page.get_by_label("Text")) for _ in range(5))
        with serve([*STREAMLIT, ROOT / "benchmarks" / "surface.py"]) as address:
            page.goto(address)
            page.get_by_text("Nothing").wait_for()
            page.evaluate(WATCH)
            bare = [
                click(page.get_by_role("link", name=n)) for n in ("Surface", "Blank", "Surface")
            ]
        with serve() as address:
            page.goto(address)
            page.locator(".vega-embed").wait_for()
            wait_until_idle()
            page.evaluate(WATCH)
            links = {name: page.get_by_role("link", name=name) for name in CONTROLS}
            first = {name: click(link) for name, link in links.items()}
            again = {}
            for name, control in CONTROLS.items():
                again[name] = click(links[name])
                report(f"{name}: first visit", first[name], echo, "Streamlit echo")
                report(f"{name}: return", again[name], echo, "Streamlit echo")
                switching = click(page.get_by_text(control, exact=True))
                report(f"{name}: {control}", switching, echo, "Streamlit echo")
            for name in ("Masks", "Positions"):
                report(f"{name}: first visit", first[name], first["Heads"], "Heads")
                report(f"{name}: return", again[name], again["Heads"], "Heads")
            report("Positions: first visit", first["Positions"], bare[0], "a bare surface")
            report("Positions: return", again["Positions"], bare[2], "a bare surface")
            for button in ("Export", "Share"):
                opening = click(page.get_by_role("button", name=button))
                report(f"{button} opens", opening, echo, "Streamlit echo")
