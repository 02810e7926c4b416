from html.parser import HTMLParser

import pytest
from hypothesis import example, given
from hypothesis import strategies as some

import viz_attn
from viz_attn.charts.text import heatmap


class Shown(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.text, self.tags = "", set()
        self.feed(html)

    def handle_data(self, data):
        self.text += data

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)


@pytest.fixture(scope="module", params=["english", "english-raffel", "chinese"])
def classifier(request):
    return viz_attn.load_classifier(request.param)


@given(some.text(max_size=40))
@example('<script>alert("&amp;")</script>\n\nCafé 👍🏽 好')
@example("한국어 ½ ﬁne… İ")
def test_the_heatmap_shows_exactly_the_text_as_text(classifier, text):
    result = classifier.explain(text := f"good {text}")
    shown = Shown(heatmap(result, result.by_word(result.attention), 1.0))
    assert shown.text.removeprefix("[START]") == text
    assert shown.tags == {"div", "span"}
