"""A view in a frame of a course page, which is on the server's own site or on another."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.slow

ROWS = [f"A wonderful film {i},positive\nAn awful film {i},negative" for i in range(4)]
CSV = "\n".join(["text,label", *ROWS]).encode()
TABLE = {"name": "mine.csv", "mimeType": "text/csv", "buffer": CSV}


@pytest.fixture
def course(server, browser, tmp_path):
    """`course(host)` is the frame. To a browser, 127.0.0.1 is another site than localhost."""
    frame = f'<iframe src="{server}/dataset?embed=true" width="100%" height="720"></iframe>'
    (tmp_path / "index.html").write_text(frame)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as site, browser.new_context() as context:
        threading.Thread(target=site.serve_forever).start()

        def open_(host):
            (page := context.new_page()).goto(f"http://{host}:{site.server_port}")
            return page, page.frame_locator("iframe")

        yield open_
        site.shutdown()


def test_on_another_site_a_link_to_the_app_stands_in_for_the_uploader(course):
    page, frame = course("127.0.0.1")
    expect(frame.get_by_text("embedded in another site")).to_be_visible()
    links = frame.get_by_role("link", name="Open in viz-attn")
    expect(links).to_have_count(2)
    expect(frame.locator("input[type=file]")).to_have_count(0)
    with page.context.expect_page() as opened:
        links.last.click()
    opened.value.locator("input[type=file]").set_input_files(TABLE)
    expect(opened.value.locator(".st-key-headline")).to_contain_text("100.0% right")


def test_on_the_same_site_the_uploader_works(course):
    _, frame = course("localhost")
    frame.locator("input[type=file]").set_input_files(TABLE)
    expect(frame.locator(".st-key-headline")).to_contain_text("100.0% right")
