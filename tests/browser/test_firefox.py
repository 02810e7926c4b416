"""One pass through every page in a stock Firefox, which Playwright can't drive."""

import shutil

import numpy as np
import pytest

import viz_attn
from tests.browser.sheets import VALUES
from tests.conftest import IN_CI

pytestmark = pytest.mark.slow

FIREFOX, DRIVER = (
    shutil.which("firefox-esr") or shutil.which("firefox"),
    shutil.which("geckodriver"),
)
TEXT = "A dull plot and a wonderful cast"
OFFLINE = {  # it looks up no name, and has no errands of its own
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "app.normandy.enabled": False,
    "browser.region.update.enabled": False,
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
}
FIND = """const [selector, text] = arguments;
const shadows = [...document.querySelectorAll("*")].flatMap((node) => node.shadowRoot ?? []);
return [document, ...shadows]
  .flatMap((root) => [...root.querySelectorAll(selector)])
  .find((node) => node.checkVisibility() && node.textContent.includes(text));"""
WATCH = """window.errors = [];
addEventListener("error", ({ error }) => error && errors.push(String(error)));
addEventListener("unhandledrejection", ({ reason }) => errors.push(String(reason)));"""
INKED = "return arguments[0].getContext('2d').getImageData(0, 0, 999, 999).data.some(Boolean)"


@pytest.fixture
def firefox():
    if not (FIREFOX and DRIVER) and not IN_CI:
        pytest.skip("needs Firefox and geckodriver on PATH")
    from selenium import webdriver

    options = webdriver.FirefoxOptions()
    options.binary_location = FIREFOX
    options.add_argument("-headless")
    for name, value in OFFLINE.items():
        options.set_preference(name, value)
    with webdriver.Firefox(options, webdriver.FirefoxService(DRIVER)) as driver:
        driver.set_window_size(1280, 1000)
        driver.set_script_timeout(90)
        yield driver
        print(
            driver.execute_script("return [window.errors, document.body.innerText]")
        )  # on failure


def test_every_page_draws_and_answers_in_firefox(firefox, server):
    from selenium.webdriver import ActionChains, Keys
    from selenium.webdriver.support.wait import WebDriverWait

    run = firefox.execute_script

    def find(selector, text=""):
        wait = WebDriverWait(firefox, 90, 0.2)
        return wait.until(lambda _: run(FIND, selector, text), f"No {selector} with {text!r}")

    def drawn(title, rows):
        values = run(f"return ({VALUES})(...arguments)", find(".sheet", title), rows)
        return np.array(values, float)

    def turn_to(name):
        assert not run(FIND, "[data-testid=stException]", "")
        find("a", name).click()

    result, tiny = viz_attn.load_classifier().explain(TEXT), viz_attn.load_transformer()
    firefox.get(server.replace("localhost", "127.0.0.1"))
    run(WATCH)
    find(".va-word")
    find("textarea").send_keys(Keys.CONTROL, "a")
    find("textarea").send_keys(TEXT)
    find(".va-text", TEXT)
    find(".va-prediction", f"{result.prediction} {result.confidence:.0%}")

    turn_to("Heads")
    maps = tiny.attend(TEXT)
    find(".attends p", TEXT)
    find("[aria-label='Layer 1, head 3']").click()
    find(".attends p span", "plot").click()
    at = maps.tokens.index("plot")
    find(".readout", f"weight {maps.weights[1, 3, at, at]:.3f}")
    assert run(INKED, find(".explorer .stage canvas"))

    turn_to("Masks")
    n = len(maps.tokens)
    after = drawn("After", n)
    np.testing.assert_allclose(after, np.where(maps.visible, maps.weights[1, 3], np.nan), atol=1e-5)
    stage = find(".sheet.picks .stage")
    marks = "return arguments[0].closest('figure').sheet.picture.marks([3, 6]).pin"
    x, y, wide, tall = run(marks, stage)
    offset = x + (wide - stage.size["width"]) / 2, y + (tall - stage.size["height"]) / 2
    ActionChains(firefox).move_to_element_with_offset(stage, *offset).click().perform()
    find("button", "Undo edits")
    assert drawn("After", n)[3, 6] > 0

    turn_to("Positions")
    find("p", "It tells")
    assert drawn("Sinusoidal", 3)[2].any()
    assert run(INKED, find(".sheet canvas"))

    turn_to("Dataset")
    find(".va-matrix")
    turn_to("Your model")
    find("button", "Download a sample")
    find(".va-word")
    turn_to("Classifier")
    find(".va-text", TEXT)
    assert run("return errors") == []
