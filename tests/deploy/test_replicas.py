"""The shipped configuration for real: nginx, two replicas and an S3 server."""

import os
import re
import urllib.request
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

import viz_attn
from benchmarks.harness import serve
from tests.browser.sharing import close, expect_prediction, share, stored_link, upload_model
from tests.deploy import services
from viz_attn.loading import BUNDLED

MODEL = BUNDLED / "chinese.keras"  # 15 MB, where nginx alone would take 1
TEXT = ("房间很干净。" + "\u3000" * 750) * 3  # 20 kB in an address, where it would take 8

pytestmark = pytest.mark.skipif(
    not ((services.NGINX and services.WEED) or os.environ.get("CI")),
    reason="needs nginx and seaweedfs's weed on PATH",
)


@pytest.fixture
def site(browser, tmp_path, monkeypatch):
    """The proxy's address, a way to kill each replica by its address, and the stored items."""
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")  # for the test's own client
    with ExitStack() as stack:
        env, weed = stack.enter_context(services.seaweedfs(tmp_path))
        kills = {}
        for _ in range(2):
            replica = stack.enter_context(ExitStack())
            kills[replica.enter_context(serve(**env))] = replica.close
        client = services.bucket(env, weed)
        proxy = stack.enter_context(services.nginx(tmp_path, kills))
        yield proxy, kills, lambda: client.glob(f"{env['VIZ_ATTN_STORE']}/items/*")


@pytest.mark.slow
def test_a_model_shared_on_one_replica_opens_on_the_other_also_once_the_first_is_killed(
    site, open_page, tmp_path
):
    proxy, kills, stored = site
    expected = viz_attn.load_classifier("chinese").explain(TEXT)

    def served(method):
        """The replicas that have answered such requests, by nginx's log."""
        lines = [line.split() for line in (tmp_path / "viz-attn.log").read_text().splitlines()]
        return {f"http://localhost:{line[-1].split(':')[1]}" for line in lines if method in line}

    for visitor in range(40):  # a class with one IP address
        cookie = {"Cookie": f"viz_attn_replica={visitor}"}
        urllib.request.urlopen(urllib.request.Request(proxy, headers=cookie, method="HEAD")).close()

    page = open_page(f"{proxy}/model", text=TEXT)
    expect(page.get_by_label("Text", exact=True)).to_have_value(TEXT)
    upload_model(page, MODEL)
    expect_prediction(page, expected)
    dialog = share(page)
    link = stored_link(dialog)
    withdrawal = dialog.get_by_label("private link").input_value()
    assert link.startswith(proxy) and len(stored()) == 2
    close(dialog)

    assert served("HEAD") == kills.keys()
    [first] = served("PUT")
    [second] = kills.keys() - {first}
    other = open_page(link.replace(proxy, second))
    expect(other.get_by_label("Text", exact=True)).to_have_value(TEXT)
    expect_prediction(other, expected)
    other.goto("about:blank")

    page.goto("about:blank")
    kills[first]()
    page.goto(link)  # with the cookie that led to the dead replica
    expect(page.get_by_label("Text", exact=True)).to_have_value(TEXT)
    expect_prediction(page, expected)

    page.get_by_role("link", name="Classifier").click()
    expect(page).to_have_url(re.compile(r"/\?model=[a-z2-7]{26}&"))
    expect(page.get_by_text("Click a word to strike it out")).to_be_visible()
    with page.expect_response("**/live") as keystroke:
        page.get_by_label("Text", exact=True).fill("很差")
    assert keystroke.value.status == 200

    page.goto(withdrawal)
    page.get_by_role("dialog").get_by_role("button", name="Withdraw", exact=True).click()
    expect(page.get_by_text("Withdrawn and deleted")).to_be_visible()
    assert not stored()
    page.goto(link)  # on S3, no folder is left of the items
    expect(page.get_by_role("alert")).to_contain_text("withdrawn by whoever shared it")
    assert "?" not in (tmp_path / "viz-attn.log").read_text()
