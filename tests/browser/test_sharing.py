"""Share in a real browser. A new visitor opens each link, on a server that didn't make it."""

import io
import re
from urllib.parse import parse_qsl, urlsplit

import pytest
import zxingcpp
from PIL import Image
from playwright.sync_api import expect

import viz_attn
from benchmarks.harness import serve
from tests.browser.screen import box
from tests.browser.sharing import (
    STORE,
    close,
    expect_prediction,
    link_in,
    share,
    stored_link,
    upload_model,
)
from viz_attn.loading import BUNDLED

pytestmark = pytest.mark.slow
LONG = ("The acting is wonderful." + "\u3000" * 150) * 5  # few tokens, in 7 kB of address
PUBLIC = "https://viz.example.org/class"


@pytest.fixture(scope="module")
def restarted(server):
    """It has only the store in common with the first server, and finds that store full."""
    with serve(VIZ_ATTN_URL=PUBLIC, VIZ_ATTN_MAX_STORE_MB="1") as address:
        yield address


@pytest.fixture
def reopen(server, restarted, open_page):
    return lambda link: open_page(link.replace(server, restarted))


@pytest.fixture
def stored(store_folder):
    """The ids that this test has stored."""
    before = set(store_folder.glob("items/*"))
    return lambda: {path.name for path in set(store_folder.glob("items/*")) - before}


def values(url):
    return dict(parse_qsl(urlsplit(url).query, keep_blank_values=True))


def asks_before_leaving(page, asks):
    leaving = "asks => dispatchEvent(new Event('beforeunload', {cancelable: true})) !== asks"
    page.wait_for_function(leaving, arg=asks, polling=100)


def test_a_link_restores_the_view_and_comes_as_a_qr_code_and_an_embed(visit, reopen, stored):
    page = visit("/heads", text="Le 猫 sat & sat, and then the cat sat on the mat again")
    page.get_by_role("radio", name="Layer 0, head 3").click()
    expect(page).to_have_url(re.compile("layer=0&head=3"))
    page.locator(".attends p span").nth(4).click()
    expect(page).to_have_url(re.compile("pin=%5B4"))
    page.locator(".stage").press("+")
    expect(page).to_have_url(re.compile(r"zoom=%5B\d"))
    dialog = share(page)
    link = link_in(dialog)
    expect(dialog).to_contain_text("work only on this computer")
    expect(dialog.get_by_role("button", name="Interactive web page")).to_be_visible()
    picture = Image.open(io.BytesIO(dialog.get_by_alt_text("QR code").screenshot()))
    assert zxingcpp.read_barcode(picture).text == link
    assert not stored()

    other = reopen(link)
    expect(other.locator(".readout")).to_have_text(page.locator(".readout").inner_text())
    expect(other.locator("figcaption")).to_have_text(page.locator("figcaption").inner_text())
    expect(other.locator(".stage")).to_have_class(re.compile("zoomed"))
    again = link_in(share(other))
    assert again.startswith(f"{PUBLIC}/heads?") and values(again) == values(link)
    expect(other.get_by_text("only on this computer")).to_have_count(0)
    expect(other.get_by_role("alert")).to_have_count(0)

    dialog.get_by_role("tab", name="Embed").click()
    readout, code = page.locator(".readout").inner_text(), dialog.get_by_label("Embed code")
    expect(code).to_have_value(re.compile("^<iframe"))
    page.set_content(code.input_value())
    frame = page.frame_locator("iframe")
    expect(frame.locator(".readout")).to_have_text(readout)
    expect(frame.get_by_role("link", name="Open in viz-attn")).to_be_visible()
    expect(frame.get_by_role("link", name="Positions")).to_have_count(0)
    expect(frame.get_by_role("button", name="Share")).to_have_count(0)


def test_a_model_and_a_long_text_are_stored_on_consent_and_withdrawn_later(visit, reopen, stored):
    expected = viz_attn.load_classifier("english-raffel").explain(LONG)
    page = visit("/model")
    upload_model(page, BUNDLED / "english-raffel.keras")
    page.get_by_role("link", name="Classifier").first.click()
    expect(page).to_have_url(re.compile("model=yours"))
    box(page).fill(LONG)
    expect(page).to_have_url(re.compile("long=text"))
    asks_before_leaving(page, True)
    other = reopen(page.url)  # the address alone, in another tab
    for part in "(text)", "too long for the address bar", "(model=yours)", "stored with Share":
        expect(other.get_by_role("alert")).to_contain_text(part)

    dialog = share(page)
    expect(dialog.get_by_role("listitem")).to_have_text(
        ["The model “english-raffel.keras”", f"The text, of {len(LONG):,} characters"]
    )
    assert not stored()
    link = stored_link(dialog)
    keys = values(dialog.get_by_label("private link").input_value())["withdraw"].split(",")
    assert len(keys) == len(stored()) == 2
    expect(dialog.get_by_text("Stored from this browser (2)")).to_be_visible()
    asks_before_leaving(page, False)
    expect(page).to_have_url(re.compile("shared="))
    page.reload()  # a new session, which has no keys
    expect(box(page)).to_have_value(LONG)
    expect_prediction(page, expected)

    other.goto(their_link := f"{other.url.partition('?')[0]}?{urlsplit(link).query}")
    expect(box(other)).to_have_value(LONG)
    expect_prediction(other, expected)
    theirs = share(other)
    assert values(link_in(theirs)) == values(link)
    expect(theirs.get_by_text(re.compile("withdraw|Stored from", re.I))).to_be_hidden()
    close(theirs)
    box(other).fill(LONG + "More.")
    expect(other).to_have_url(re.compile(r"^(?!.*shared=).*long=text"))
    share(other).get_by_role("button", name=STORE).click()
    expect(theirs).to_contain_text("store is full")
    other.goto(f"{other.url.partition('?')[0]}?withdraw={','.join(stored())}")
    expect(theirs).to_contain_text("Nothing is stored under this link")
    assert len(stored()) == 2  # a recipient's ids are not keys

    share(page).get_by_text("Stored from this browser (2)").click()
    dialog.get_by_role("button", name="Withdraw: The model").click()
    dialog.get_by_role("button", name="Withdraw", exact=True).click()
    expect(dialog).to_contain_text("Withdrawn and deleted")
    assert stored() == {values(link)["shared"]}
    other.goto(their_link)
    expect(other.get_by_role("alert")).to_contain_text(re.compile(r"\(model=.*withdrawn"))
    expect(box(other)).to_have_value(LONG)


def test_a_table_is_shared_with_its_picks_and_without_its_other_columns(
    visit, reopen, stored, store_folder
):
    rows = [f"A wonderful film {i},A,{i}@example.org\nAn awful film {i},B," for i in range(8)]
    content = "\n".join(["text,label,email", *rows]).encode()
    page = visit("/dataset")
    expect(page.locator(".st-key-word_texts .va-card").first).to_be_visible()
    page.locator("input[type=file]").set_input_files(
        {"name": "mine.csv", "mimeType": "text/csv", "buffer": content}
    )
    page.get_by_role("combobox", name="“A” is").click()
    page.get_by_role("option", name="negative", exact=True).click()
    expect(page.locator(".st-key-headline")).to_contain_text("0.0% right")
    expect(page.locator(".st-key-word_texts")).to_contain_text("An awful film")
    page.locator(".st-key-words section").last.get_by_role("button").first.click()
    expect(page).to_have_url(re.compile("word=%5B%22positive"))
    page.get_by_role("button", name="Next").first.click()
    expect(page).to_have_url(re.compile("cell_page=1"))
    asks_before_leaving(page, True)
    link = stored_link(share(page))
    assert not any(b"@example" in (store_folder / "items" / id).read_bytes() for id in stored())

    other = reopen(link)
    expect(other.get_by_text("Shared with you: 16 texts")).to_be_visible()
    for part in ".st-key-headline", ".st-key-cell_texts .va-card", ".st-key-word_texts .va-card":
        expect(other.locator(part)).to_have_text(page.locator(part).all_text_contents())
    expect(other.locator(".st-key-cell_texts .va-card")).to_have_count(3)

    expect(other).to_have_url(re.compile("table=[a-z2-7]{26}"))
    their_address = other.url
    page.reload()  # the keys are now only in the browser
    (dialog := share(page)).get_by_text("Stored from this browser (2)").click()
    dialog.get_by_role("button", name="Withdraw: The view").click()
    expect(dialog.get_by_role("checkbox", checked=True)).to_have_count(2)
    dialog.get_by_role("button", name="Withdraw", exact=True).click()
    expect(dialog).to_contain_text(re.compile("Withdrawn and deleted.*The view.*The table", re.S))
    assert not stored()
    expect(reopen(their_address).get_by_role("alert")).to_contain_text("withdrawn")
