import os
from urllib.parse import urlencode, urlparse

import pytest
from hypothesis import settings
from playwright.sync_api import expect, sync_playwright

import viz_attn
from benchmarks import harness
from tests.browser.waiting import follow_runs
from tests.tabs import Tab

IN_CI = bool(os.environ.get("CI"))
os.environ["VIZ_ATTN_PRELOAD"] = ""  # a test's server loads only what its pages ask for
os.environ["OMP_WAIT_POLICY"] = "PASSIVE"  # or PyTorch's threads spin while other workers wait

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40)
settings.load_profile("seeded")
expect.set_options(timeout=60_000)


def pytest_addoption(parser):
    parser.addoption("--network", action="store_true", help="also run the tests that download")
    parser.addoption("--slow", action="store_true", help="also run the slow tests")


def pytest_runtest_setup(item):
    for mark, reason in {"network": "needs the network", "slow": "takes long"}.items():
        if item.get_closest_marker(mark) and not (IN_CI or item.config.getoption(mark)):
            pytest.skip(f"{reason}: pass --{mark}")


@pytest.fixture(scope="session", autouse=True)
def store_folder(tmp_path_factory):
    """No test writes to the store of whoever runs it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VIZ_ATTN_STORE", str(folder := tmp_path_factory.mktemp("store")))
        yield folder


@pytest.fixture(scope="session")
def english():
    return viz_attn.load_classifier()


@pytest.fixture
def open_link():
    """`open_link("heads", layer=1)` opens that link as a new visitor, with no browser."""
    return Tab


@pytest.fixture(scope="session")
def playwright():
    with sync_playwright() as running:
        yield running


@pytest.fixture(scope="session")
def browser(playwright):
    if not harness.CHROMIUM and not IN_CI:
        pytest.skip("needs Chromium on PATH, or its path in CHROMIUM")
    return harness.launch(playwright)


@pytest.fixture(scope="session")
def server(browser):
    with harness.serve() as address:
        yield address


@pytest.fixture
def open_page(browser):
    """Opens an address as a new visitor. Fails on a crash, or on a request to another host."""
    pages, problems = [], []

    def refuse(route):
        problems.append(route.request.url)
        route.abort()

    def open_(address, **query):
        page = browser.new_page(viewport={"width": 1280, "height": 800})
        page.set_default_timeout(90_000)
        follow_runs(page)
        page.on("pageerror", lambda error: problems.append(error))
        page.route(lambda url: urlparse(url).hostname not in ("localhost", None), refuse)
        page.goto(f"{address}?{urlencode(query)}" if query else address)
        pages.append(page)
        return page

    yield open_
    for page in pages:
        problems += page.get_by_test_id("stException").all_inner_texts()
        page.close()
    assert not problems


@pytest.fixture
def visit(server, open_page):
    """`visit("/heads", text="a b")` opens that link on the shared server."""
    return lambda path="/", **query: open_page(server + path, **query)
