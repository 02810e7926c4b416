"""Visitors whose results give way to one another's notice nothing."""

import pytest
from playwright.sync_api import expect

from benchmarks.harness import PASSAGE, serve

pytestmark = pytest.mark.slow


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
