"""The server's memory while visitors come and go on Heads, and typing beside a large export.

Targets: back to within 10% of its start after `--visitors` have left; under 3 GB while `--stayers`
keep 1,024 tokens of distilgpt2 open.
"""

import asyncio
import time
from argparse import Namespace
from collections.abc import Awaitable
from typing import Any

from benchmarks import harness
from benchmarks.room import spread
from benchmarks.visitor import HeadsVisitor, Visitor
from viz_attn.hub import download

LARGE_MODEL = "distilbert/distilgpt2"
LONG = " ".join((harness.PASSAGE.split() * 20)[:1_100])  # so every model stops at its 1,024th token
AT_ONCE = 4  # visitors who come and go


def megabytes() -> float:
    return harness.server().memory_info().rss / 1e6


async def settled() -> float:
    await asyncio.sleep(5)  # the server looks for absent visitors every two seconds
    return megabytes()


async def peak(work: Awaitable[object]) -> float:
    task, most = asyncio.ensure_future(work), 0.0
    while not task.done():
        most = max(most, megabytes())
        await asyncio.wait([task], timeout=0.05)
    task.result()
    return most


async def arrive(address: str, number: int, model: str, text: str = LONG) -> HeadsVisitor:
    visitor = HeadsVisitor(address, number, model=model)
    await visitor.open(text)
    if (tokens := await visitor.look()) != 1_024 and text == LONG:
        raise RuntimeError(f"{model} read {tokens} tokens.")
    return visitor


async def come_and_go(address: str, count: int) -> None:
    async def one_door(numbers: range) -> None:
        for number in numbers:
            await (await arrive(address, number, "tiny")).leave()

    await (await arrive(address, count, "tiny", "A short text loads the model.")).leave()
    start = await settled()
    most = await peak(asyncio.gather(*(one_door(range(i, count, AT_ONCE)) for i in range(AT_ONCE))))
    end = await settled()
    print(
        f"{count} came and went, with tiny: {start:,.0f} MB before, {most:,.0f} at the peak, "
        f"{end:,.0f} after ({end / start - 1:+.1%})"
    )


async def export_beside_typing(address: str) -> None:
    exporter, typist = await arrive(address, 0, "tiny"), Visitor(address, 1)
    await typist.open("came to type")

    async def type_until(done: asyncio.Future[Any]) -> str:
        waits = list[float]()
        while not done.done():
            waits += (await typist.type(f"{typist.edits} ", "it is lovely"))[0]
        return spread(waits)

    await typist.type("", "a")
    print(f"Key to heatmap, alone: {await type_until(asyncio.ensure_future(asyncio.sleep(3)))}")
    for kind in ("CSV", "JSON"):
        began, export = time.perf_counter(), asyncio.ensure_future(exporter.export(kind))
        waits = await type_until(export)
        about = f"{export.result() / 1e6:.0f} MB within {time.perf_counter() - began:.0f} s"
        print(f"Key to heatmap, beside a {kind} export ({about}): {waits}")
    await asyncio.gather(exporter.leave(), typist.leave())


async def stay(address: str, count: int) -> None:
    """All open their links at the same moment."""
    await (await arrive(address, count, LARGE_MODEL, "A short text loads the model.")).leave()
    start = await settled()
    arrivals = asyncio.gather(*(arrive(address, i, LARGE_MODEL) for i in range(count)))
    most = await peak(arrivals)
    most = max(most, await peak(arrivals.result()[0].look()))  # whose maps have had to give way
    print(
        f"{count} stay, with distilgpt2: {start:,.0f} MB before, {most:,.0f} at the peak, "
        f"{await settled():,.0f} at rest"
    )
    await asyncio.gather(*(visitor.leave() for visitor in arrivals.result()))


def run(options: Namespace) -> None:
    if not download.on_disk(LARGE_MODEL):
        download.plan(LARGE_MODEL).run()
    with harness.serve(VIZ_ATTN_PRELOAD="") as address:
        asyncio.run(come_and_go(address, options.visitors))
        asyncio.run(export_beside_typing(address))
        asyncio.run(stay(address, options.stayers))
