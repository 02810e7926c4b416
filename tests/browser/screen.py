"""Reading and working the parts that several pages have."""

import re
from urllib.parse import parse_qsl, urlsplit

from playwright.sync_api import expect

from viz_attn.text.wording import percent


def box(page):
    return page.get_by_label("Text", exact=True)


def words(page):
    return page.locator(".va-root .va-word")


def word(page, text):
    return page.locator(".va-root").get_by_role("button", name=text, exact=True)


def address(page):
    return dict(parse_qsl(urlsplit(page.url).query, keep_blank_values=True))


def go(page, title):
    page.get_by_role("link", name=title).first.click()
    return page


def slow_down(page):
    page.context.new_cdp_session(page).send("Emulation.setCPUThrottlingRate", {"rate": 6})
    return page


def expect_study(page, study, measure="attention"):
    result, values = study.explanation, study.scores(measure).tolist()
    expect(words(page)).to_have_text(list(result.words))
    said = f"{re.escape(result.prediction)}:? {percent(result.confidence)}"
    start = "no clear sentiment ?leans " if result.unclear else ""
    headline = page.locator(".st-key-headline .va-prediction").first
    expect(headline).to_have_text(re.compile(f"^{start}{said}"))
    page.wait_for_function(
        """values => [...document.querySelectorAll(".va-root .va-word")]
             .every((word, i) => Math.abs(word.dataset.value - values[i]) < 6e-4)""",
        arg=values,
    )
