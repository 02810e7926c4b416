"""What the server takes back from a visitor, they don't miss."""

import re
import sys

import numpy as np
import pytest
from playwright.sync_api import expect

from benchmarks.harness import PASSAGE, ROOT, serve
from tests.browser.waiting import at_rest, follow_runs

pytestmark = pytest.mark.slow

IMPATIENT = """
from streamlit.web.cli import main
from viz_attn.ui import visits
visits.SWEEP = visits.BRIEFLY = 0.2
main()
"""


def test_export_works_after_the_maps_were_dropped(open_page):
    with serve(VIZ_ATTN_MAX_RESULTS_MB="1") as address:  # less than either visitor's maps
        first = open_page(f"{address}/heads", text=f"Aardvark {PASSAGE[:600]}")
        expect(first.locator(".attends")).to_contain_text("Aardvark")
        second = open_page(f"{address}/heads", text=f"Zebra {PASSAGE[:600]}")
        expect(second.locator(".attends")).to_contain_text("Zebra")
        first.get_by_role("button", name="Export").click()
        expect(button := first.get_by_role("button", name="JSON")).to_be_visible()
        second.get_by_label("Text", exact=True).fill(f"Yak {PASSAGE[:600]}")
        expect(second.locator(".attends")).to_contain_text("Yak")
        with first.expect_download() as download:
            button.click()
        assert '"text":"Aardvark' in download.value.path().read_text("utf-8")


def test_an_upload_outlasts_a_lost_connection_that_ends_other_sessions(browser, tmp_path):
    np.savez(tmp_path / "a.npz", weights=[[0.25, 0.75], [1, 0]], tokens=["a", "cat"])
    command = [sys.executable, "-c", IMPATIENT, "run", ROOT / "app.py"]
    with serve(command) as address, browser.new_page() as page:
        page.add_init_script(
            "window.WebSocket = class extends WebSocket {"
            "  constructor(...given) { super(...given); window.socket = this; } };"
        )
        follow_runs(page)
        page.goto(f"{address}/heads")
        at_rest(page).get_by_role("button", name="Open .npz").click()
        page.locator("input[type=file]").set_input_files(tmp_path / "a.npz")
        expect(page).to_have_url(re.compile(r"file=a\.npz"))
        at_rest(page).context.set_offline(True)
        page.evaluate("socket.close()")
        page.wait_for_timeout(3_000)  # asleep
        with page.expect_websocket(timeout=120_000):
            page.context.set_offline(False)
        page.get_by_role("button", name="Export").click()
        with page.expect_download() as download:
            page.get_by_role("button", name="JSON").click()
        assert '"value":[0.25,0.75,1.0,0.0]' in download.value.path().read_text("utf-8")
