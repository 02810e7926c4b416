"""One server and a class: 100 links opened in ten seconds, then 1, 10 and 30 visitors typing."""

import asyncio
import random
import sys
import time
from argparse import Namespace
from urllib.parse import urlparse

import numpy as np
import psutil

from benchmarks import harness
from benchmarks.visitor import Burst, Visitor

ROOM = (sys.executable, "-m", "viz_attn", "--room", "127.0.0.1", "--server.address=127.0.0.1")
LINKS, ARRIVAL_SECONDS = 100, 10
WORDS = harness.PASSAGE.split()


def sentence(rng: random.Random) -> list[str]:
    start = rng.randrange(len(WORDS) - 20)
    return WORDS[start : start + 20]


def first_visit(address: str) -> list[str]:
    """The files that a browser with an empty cache fetches. Every model has loaded by then."""
    with harness.chromium() as browser:
        page, files = browser.new_page(), []
        page.on("request", lambda request: files.append(request.url))
        page.goto(address)
        page.locator(".vega-embed").wait_for(timeout=120_000)
    harness.wait_until_idle()
    return [urlparse(url).path for url in files if url.startswith(address)]


def spread(seconds: list[float]) -> str:
    median, high, most = 1000 * np.percentile(seconds, [50, 95, 100])
    return f"median {median:,.0f} ms, 95% within {high:,.0f}, all within {most:,.0f}"


async def arrive(visitor: Visitor, number: int, files: list[str]) -> float:
    await asyncio.sleep(number * ARRIVAL_SECONDS / LINKS)
    return await visitor.open(" ".join(sentence(random.Random(number))), files)


async def keep_typing(visitor: Visitor, until: float) -> list[Burst]:
    """Sentences of twenty words, with a look at the verdict after every four."""
    rng, bursts = random.Random(f"{visitor.mark} {visitor.edits}"), list[Burst]()
    while True:
        words = [f"{word} " for word in sentence(rng)]
        for done in range(0, len(words), 4):
            await asyncio.sleep(rng.uniform(0, 2))
            if time.perf_counter() > until:
                return bursts
            bursts.append(await visitor.type("".join(words[:done]), "".join(words[done:][:4])))


async def hold_class(address: str, files: list[str], minutes: int, server: psutil.Process) -> None:
    async def type_together(count: int, seconds: int) -> list[Burst]:
        until = time.perf_counter() + seconds
        each = await asyncio.gather(*(keep_typing(one, until) for one in visitors[:count]))
        return [burst for bursts in each for burst in bursts]

    def report(count: int, bursts: list[Burst]) -> None:
        print(f"{count} typing, key to heatmap: {spread([w for ws, _ in bursts for w in ws])}")
        print(f"{count} typing, pause to verdict: {spread([wait for _, wait in bursts])}")

    visitors = [Visitor(address, number) for number in range(LINKS)]
    waits = await asyncio.gather(*(arrive(one, i, files) for i, one in enumerate(visitors)))
    print(f"{LINKS} links, each with {len(files)} files to fetch: {spread(waits)}")
    for count in (1, 10):
        report(count, await type_together(count, 20))
    bursts, megabytes = [], []
    for _ in range(minutes):
        bursts += await type_together(30, 60)
        megabytes.append(f"{server.memory_info().rss / 1e6:,.0f}")
    report(30, bursts)
    print(f"MB of memory after each minute, with {LINKS} pages open: {', '.join(megabytes)}")
    await asyncio.gather(*(visitor.leave() for visitor in visitors))


def run(options: Namespace) -> None:
    with harness.serve(ROOM) as address:
        files = first_visit(address)
        asyncio.run(hold_class(address, files, options.minutes, harness.server()))
