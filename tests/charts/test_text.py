from dataclasses import replace
from html.parser import HTMLParser

import pytest
from hypothesis import example, given
from hypothesis import strategies as some

import viz_attn
from tests.classifiers import at_random, by_hand
from viz_attn.charts.text import headline, heatmap, pieces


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
@example("0¼")
@example("한국어 ½ ﬁne… İ")
def test_the_heatmap_shows_exactly_the_text_as_text(classifier, text):
    result = classifier.explain(text := f"good {text}")
    shown = Shown(heatmap(pieces(result, result.by_word(result.attention)), 1.0))
    assert shown.text.removeprefix("[START]") == text
    assert shown.tags == {"div", "span"}


@pytest.mark.parametrize("side", ["pre", "post"])
@pytest.mark.parametrize("struck", ["a", "d", "h"])
def test_a_struck_word_stays_in_its_place_on_either_side_of_the_cut(side, struck):
    text = "a b c d e f g h"
    result = at_random(maxlen=3, truncating=side).explain(text.replace(struck, " "))
    span = text.index(struck), text.index(struck) + 1
    parts = pieces(result, result.attention, text, [span])
    assert "".join(part.text for part in parts) == text
    assert [part.text for part in parts if part.kind == "struck"] == [struck]
    assert {part.kind for part in parts} == {"word", "space", "struck", "cut"}


def test_a_headline_keeps_a_name_apart_from_its_number_and_takes_no_side_when_unsure():
    classifier = by_hand({"good": (1, 1)})  # a logit of 1 is 73%
    assert headline(classifier.explain("good")) == "positive 73%"
    numbered = replace(classifier, class_names=("class 0", "class 1"))
    assert headline(numbered.explain("good")) == "class 1: 73%"
    unsure = replace(classifier, clear_from=0.8).explain("good")
    assert headline(unsure) == "no clear sentiment (leans positive 73%)"
    assert ">no clear sentiment<" in unsure._repr_html_()
    assert unsure.notes == ["Below 80% there is no clear sentiment, so the model takes no side."]
