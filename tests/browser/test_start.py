"""A server that nobody has visited yet, started in each way that the README gives."""

import subprocess
import sys

import pytest
from playwright.sync_api import expect

from benchmarks.harness import ROOT, serve
from tests.browser.waiting import at_rest

PAGES = {"/heads": "Heads", "/masks": "Masks", "/positions": "Positions", "/": "Classifier"}


@pytest.mark.slow
def test_deep_links_work_from_the_first_visit_and_the_page_does_not_wait_for_tensorflow(
    open_page, tmp_path
):
    gate = tmp_path / "open"
    (tmp_path / "sitecustomize.py").write_text(
        "import os, sys, time\n"
        "def hold(event, what):\n"
        "    if event == 'import' and what[0].startswith(('keras', 'tensorflow')):\n"
        f"        while not os.path.exists({str(gate)!r}):\n"
        "            time.sleep(0.05)\n"
        "sys.addaudithook(hold)\n"
    )
    with serve(PYTHONPATH=str(tmp_path), VIZ_ATTN_PRELOAD="english") as address:
        pages = {}
        for path, title in PAGES.items():
            pages[path] = page = open_page(address + path)
            expect(page).to_have_title(f"{title} · viz-attn")
            expect(page.get_by_label("Text", exact=True)).not_to_be_empty()
        expect(page.get_by_text("The model is on its way")).to_be_visible()
        page.get_by_label("Text", exact=True).fill("typed while waiting")
        gate.touch()
        expect(page.locator(".va-word")).to_have_text(["typed", "while", "waiting"])
        for page in pages.values():
            at_rest(page)


@pytest.mark.network
def test_the_installed_command_serves_the_app_outside_the_checkout(open_page, tmp_path):
    """From the working tree, of which pip builds a wheel."""
    site, pip = tmp_path / "site", [sys.executable, "-m", "pip", "--quiet"]
    install = ["install", "--no-deps", "--target", site, ROOT]
    subprocess.run([*pip, *install], check=True)
    with serve([site / "bin/viz-attn"], tmp_path, PYTHONPATH=str(site)) as address:
        page = open_page(address, text="a lovely film")
        expect(page.locator(".st-key-headline")).to_contain_text("positive")
        expect(page.get_by_test_id("stAppDeployButton")).to_have_count(0)  # our config was read
