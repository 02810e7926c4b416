"""A visitor's tab with no browser, for tests of state and links. `open_link` makes one."""

import json
from urllib.parse import parse_qsl

from streamlit.testing.v1 import AppTest

from benchmarks.harness import ROOT

WIDGETS = ("selectbox", "button_group", "toggle", "slider", "number_input", "text_input")


def main():
    """AppTest can't run an `st.App`, so this stands in for app.py."""
    from streamlit.runtime.scriptrunner import get_script_run_ctx

    import app

    get_script_run_ctx().main_script_path = app.__file__  # where `st.page_link` looks for pages
    app.main()


class Tab:
    def __init__(self, page, /, **query):
        self.app, self.events = AppTest.from_function(main, default_timeout=300), 0
        self.address = {name: str(value) for name, value in query.items()}
        self.go(page, **self.address)

    def run(self):
        assert not self.app.run().exception
        if (written := self.data("post-address")["address"]) is not None:
            self.address = dict(parse_qsl(written, keep_blank_values=True))
        return self

    def data(self, key):
        """What the component with this key was given."""
        [found] = [each for each in self.app.get("bidi_component") if each.key == key]
        return json.loads(found.proto.json or found.proto.mixed.json)

    def go(self, page, /, **query):
        """By the page menu, or with a `query` by Back."""
        self.app.switch_page(str(ROOT / "pages" / f"{page}.py")).query_params = query
        return self.run()

    def widget(self, label):
        [found] = [each for kind in WIDGETS for each in self.app.get(kind) if each.label == label]
        return found

    def choose(self, label, value):
        self.widget(label).set_value(value)
        return self.run()

    def click(self, label):
        next(button for button in self.app.button if button.label == label).click()
        return self.run()

    def tell(self, *events):
        """`tell(("text", "a b"), ("word", [0, 1]))`, as `live.tell` does in a browser."""
        numbered = [[self.events + i, *event] for i, event in enumerate(events, 1)]
        self.events += len(events)
        self.app.session_state["post-box"] = {"events": numbered}
        return self.run()

    def type(self, text):
        return self.tell(("text", text))

    @property
    def words(self):
        """All the text on the page, outside its pictures."""
        kinds = ("markdown", "caption", "text", "warning", "error", "toast")
        found = [each.value for kind in kinds for each in self.app.get(kind)]
        found += [each.proto.body for each in self.app.get("html")]
        if any(each.key == "prediction" for each in self.app.get("bidi_component")):
            found.append(self.data("prediction")["html"])
        return " ".join(found).replace("\\", "")
