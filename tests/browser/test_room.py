"""`viz-attn --room`, on loopback, under a name that the default settings would refuse."""

import asyncio
import gzip
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from os.path import getsize
from pathlib import Path
from urllib.request import Request, urlopen

import pytest
import streamlit
from playwright.sync_api import expect

from benchmarks.harness import serve
from benchmarks.visitor import Visitor

pytestmark = pytest.mark.slow

HOST = "class.localhost"


@pytest.fixture(scope="module")
def room(browser):
    command = [sys.executable, "-m", "viz_attn", "--room", HOST, "--server.address=127.0.0.1"]
    with serve(command, VIZ_ATTN_UPLOADS="off") as address:
        yield address


def test_links_lead_to_the_room_where_training_and_downloads_are_off(room, browser):
    public = room.replace("localhost", HOST)
    with browser.new_page() as page:
        page.goto(f"{public}/model?part=train")
        expect(page.get_by_text("Training is switched off")).to_be_visible()
        page.goto(f"{room}/heads?model=distilbert/distilgpt2")
        expect(page.get_by_role("alert")).to_contain_text("model=distilbert/distilgpt2")
        expect(page.locator("figcaption")).to_contain_text("tiny")
        page.get_by_role("button", name="Share").click()
        link = page.get_by_role("dialog").get_by_label("Link", exact=True)
        expect(link).to_have_value(re.compile(f"^{public}/heads"))


@pytest.mark.parametrize("path", ["/model", "/dataset"])
def test_with_uploads_off_a_page_shows_its_example_and_no_uploader(room, open_page, path):
    page = open_page(room + path)
    expect(page.locator(".va-word").first).to_be_visible()
    expect(page.get_by_text("Uploads are switched off")).to_be_visible()
    expect(page.locator("input[type=file]")).to_have_count(0)


def test_streamlits_scripts_arrive_whole_and_compressed_every_time(room):
    path = max((Path(streamlit.__file__).parent / "static/static/js").iterdir(), key=getsize)
    address = f"{room}/static/js/{path.name}"
    for _ in range(2):
        with urlopen(Request(address, headers={"Accept-Encoding": "gzip"})) as response:
            assert gzip.decompress(response.read()) == path.read_bytes()
    with urlopen(address) as response:
        assert response.read() == path.read_bytes()


def test_visitors_who_type_at_once_get_their_own_texts_and_no_errors(room):
    async def attend(number):
        visitor = Visitor(room, number)  # it raises on a crash, or on another's text
        await visitor.open("came for the class")
        waits, _ = await visitor.type("and found it ", "lovely")
        await visitor.leave()
        return len(waits)

    async def hold_class():
        return await asyncio.gather(*map(attend, range(12)))

    with ThreadPoolExecutor(1) as thread:  # Playwright has this thread's event loop
        assert thread.submit(asyncio.run, hold_class()).result(180) == [len("lovely")] * 12
