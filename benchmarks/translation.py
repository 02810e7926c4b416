"""The Heads page on t5-small, from a new source to its picture, beside BertViz."""

import statistics
from argparse import Namespace

from playwright.sync_api import Page

from benchmarks import harness, peers
from benchmarks.heads import OPENINGS, cut, opened, settle

MODEL, LONGEST = "google-t5/t5-small", 128
BERTVIZ = ("bertviz-head", "bertviz-model")  # the others don't draw an encoder-decoder's parts


def typing(page: Page, box: str, text: str, tokens: int, repeats: int) -> float:
    """The median ms from a new text in this box to its picture. The first only warms the model."""
    times = []
    for word in OPENINGS[: repeats + 1]:
        typed = [f"{word} {text.partition(' ')[2]}", box]
        times.append(page.evaluate("typed => timeToPaint(() => enter(...typed))", typed))
        settle(page)
    if (found := page.locator(".strip p span").count()) != 2 * tokens:
        raise SystemExit(f"Two texts of {tokens} tokens have {found}.")
    return statistics.median(times[1:])


def run(options: Namespace) -> None:
    for tokens in (n for n in options.tokens if n <= LONGEST):
        # Both are given the same output, as long as the source. What it says makes no difference.
        text = cut(MODEL, peers.PASSAGE, tokens)
        output = cut(MODEL, peers.PASSAGE[peers.PASSAGE.index("The baker knew") :], tokens)
        with opened(model=MODEL, target=output) as page:
            ours = typing(page, "text_box", text, tokens, options.repeats)
            edit = typing(page, "output_box", output, tokens, options.repeats)
        harness.report(f"{tokens} tokens, output to picture", edit, ours, "a new source")
        job = {"model": MODEL, "text": text, "output": output, "tokens": tokens}
        if peer := peers.fastest(options, BERTVIZ, **job):
            harness.report(
                f"{tokens} tokens, text to picture (target 3x)", ours, peer[1][0], peer[0]
            )
