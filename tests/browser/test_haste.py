"""A visitor in haste on a slow machine, after whom the screen, the address and the API agree.

`SEEDS=1,2,3 pytest --slow -s tests/browser/test_haste.py` tries other sequences.
"""

import json
import os
import random
import re
from functools import cache
from urllib.parse import urlsplit

import numpy as np
import pytest
from playwright.sync_api import expect

import viz_attn
from tests.browser.screen import address, box, expect_study, go, slow_down
from tests.browser.sheets import drawn
from tests.browser.waiting import at_rest
from viz_attn.charts.labels import token_labels
from viz_attn.ui.classifier.examples import EXAMPLES
from viz_attn.ui.heads.run import MASKS

ROUNDS, STEPS = 6, 6
WORDS = ["dull", "wonderful", "not", "plot", "sadly", "good"]
PATHS = {"/": "Classifier", "/heads": "Heads", "/masks": "Masks"}
MARKS = {"/": ".va-root .va-word", "/heads": ".attends p span", "/masks": '[class*="key-mask-"]'}
ORDERS = {"none": "All words", "causal": "Earlier words"}
MEASURES = {"attention": "Attention", "contribution": "Contribution"}
MEASURES |= {"leave_one_out": "Leave-one-out"}
BACK = """() => {
  const entry = navigation.entries()[navigation.currentEntry.index - 1];
  if (!entry?.sameDocument) return entry && "another document";
  return navigation.traverseTo(entry.key).committed.then(() => new URL(entry.url).pathname);
}"""
classifier, transformer = cache(viz_attn.load_classifier), cache(viz_attn.load_transformer)


class Hasty:
    """Waits only until what they want to press is there. Knows what each address must say."""

    def __init__(self, page, seed):
        self.page, self.random, self.path = page, random.Random(seed), "/"
        self.text, self.typed, self.chosen = None, False, {path: {} for path in PATHS}

    def step(self):
        anywhere = [self.type, self.paste, self.turn, self.turn, self.back, self.back, self.reload]
        here = {
            "/": [self.strike, self.strike, self.example, self.colour],
            "/heads": [self.head, self.head, self.mask],
            "/masks": [self.order, self.order],
        }
        action = self.random.choice(anywhere + here[self.path] * 2 + [self.type])
        print(self.path, action.__name__, action() or "")
        self.page.wait_for_timeout(self.random.choice([0, 0, 100, 400]))

    def arrived(self):
        self.page.wait_for_url(lambda url: urlsplit(url).path == self.path, wait_until="commit")
        self.page.locator(MARKS[self.path]).first.wait_for()
        return self.page

    def type(self):
        word = self.random.choice(WORDS)
        box(self.arrived()).press("Control+End")
        self.page.keyboard.type(f" {word}")
        self.text, self.typed = box(self.page).input_value(), True
        assert self.text.endswith(f" {word}")
        return word

    def paste(self):
        """Into whichever box is there, even that of a page which is on its way out."""
        self.text, self.typed = " ".join(self.random.choices(WORDS, k=6)), True
        paste = "(box, text) => { box.value = text; box.dispatchEvent(new Event('input')) }"
        box(self.page).and_(self.page.locator("textarea")).first.evaluate(paste, self.text)
        return self.text

    def turn(self):
        self.path = self.random.choice([path for path in PATHS if path != self.path])
        go(self.page, PATHS[self.path])

    def back(self):
        earlier = self.page.evaluate(BACK)
        if earlier == "another document":
            self.reload(self.page.go_back)
        else:
            self.path = earlier or self.path

    def reload(self, load=None):
        """It may come before a click has reached the address, but never loses a key."""
        (load or self.page.reload)()
        self.path, self.chosen = urlsplit(self.page.url).path, {path: {} for path in PATHS}
        self.text = self.text if self.typed else None

    def strike(self):
        word = self.arrived().locator(".va-root [data-span]").nth(self.random.randrange(3))
        word.click(click_count=self.random.choice([1, 1, 2]))

    def example(self):
        name = self.random.choice(["contrast", "negation", "flawed model"])
        self.arrived().get_by_role("button", name=name).first.click()
        self.text, self.typed = EXAMPLES[name].text, False
        self.chosen["/"]["model"] = EXAMPLES[name].model
        return name

    def colour(self):
        return self.press("colour", MEASURES)

    def order(self):
        return self.press("mask", ORDERS)

    def press(self, name, titles):
        value = self.chosen[self.path][name] = self.random.choice(list(titles))
        self.arrived().get_by_role("radio", name=titles[value], exact=True).click()
        return value

    def head(self):
        layer, head = self.random.randrange(3), self.random.randrange(4)
        self.arrived().get_by_role("radio", name=f"Layer {layer}, head {head}").click()
        self.chosen["/heads"] |= {"layer": str(layer), "head": str(head)}
        return layer, head

    def mask(self):
        (options := self.arrived().get_by_role("button", name="Options")).click()
        self.page.get_by_text("Causal mask", exact=True).click()
        causal = self.page.get_by_label("Causal mask").is_checked()
        options.click()
        self.chosen["/heads"]["mask"] = "causal" if causal else "none"
        return causal

    def check(self):
        page = at_rest(self.page)
        link = address(page)
        assert urlsplit(page.url).path == self.path
        assert link.items() >= self.chosen[self.path].items()
        expect(box(page)).to_have_value(self.text or link["text"])
        assert link["text"] == box(page).input_value()
        expect(page.get_by_role("alert")).to_have_count(0)
        {"/": check_classifier, "/heads": check_heads, "/masks": check_masks}[self.path](page, link)


def pressed(page, title):
    expect(page.get_by_role("radio", name=title, exact=True)).to_be_checked()


def check_classifier(page, link):
    text, struck = link["text"], json.loads(link["struck"])
    expect(page.locator(".va-root s")).to_have_text([text[start:end] for start, end in struck])
    for start, end in struck:
        text = text[:start] + " " * (end - start) + text[end:]
    model = classifier(link["model"])
    expect_study(page, model.study(text), link["colour"])
    pressed(page, MEASURES[link["colour"]])
    result = model.explain(text)
    said = result.doubt or result.unclear or model.check(text).sentence
    expect(page.locator(".st-key-notes")).to_contain_text(said)
    expect(page.locator(".st-key-notes")).to_have_css("opacity", "1")


def check_heads(page, link):
    maps = transformer().attend(link["text"], mask=link["mask"])
    layer, head, query = int(link["layer"]), int(link["head"]), 2
    expect(page.locator(".attends p span")).to_have_text(token_labels(maps.queries))
    expect(page.locator(".title")).to_have_text(f"Layer {layer}, head {head}")
    expect(page.locator("figcaption")).to_contain_text(MASKS[link["mask"]])
    page.locator(".attends p span").nth(query).hover()
    hint = page.locator(".attends .hint")
    expect(hint).to_contain_text(re.compile(r"\d\.\d{3}"))
    strongest = float(hint.inner_text().split(" · ")[0].split()[-1])
    assert strongest == pytest.approx(maps.weights[layer, head, query].max(), abs=6e-4)


def check_masks(page, link):
    pressed(page, ORDERS[link["mask"]])
    maps = transformer().attend(link["text"], mask=link["mask"])
    weights = np.where(maps.visible, maps.weights[int(link["layer"]), int(link["head"])], np.nan)
    np.testing.assert_allclose(drawn(page, "after"), weights, atol=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("seed", os.environ.get("SEEDS", "0").split(","))
def test_the_screen_the_address_and_the_api_agree_at_the_end(visit, seed):
    visitor = Hasty(slow_down(at_rest(visit("/"))), seed)
    for _ in range(ROUNDS):
        for _ in range(STEPS):
            visitor.step()
        visitor.check()
