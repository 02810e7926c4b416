"""The page says by itself whether a model gets an example right. These lessons need more."""

import pytest

import viz_attn
from viz_attn.ui.classifier.examples import EXAMPLES


@pytest.mark.parametrize(("name", "struck"), [("contrast", "wonderful"), ("negation", "not")])
def test_striking_out_what_a_lesson_says_takes_the_answer_away(english, name, struck):
    example = EXAMPLES[name]
    before, after = (english.explain(example.text.replace(word, "")) for word in ("", struck))
    assert before.prediction == example.truth and not before.unclear
    assert after.prediction != example.truth or after.unclear


def test_the_chinese_page_opens_on_a_right_answer():
    example = EXAMPLES["中文"]
    result = viz_attn.load_classifier(example.model).explain(example.text)
    assert result.prediction == example.truth and not result.notes


def test_most_of_the_flawed_models_attention_goes_to_padding():
    example = EXAMPLES["flawed model"]
    result = viz_attn.load_classifier(example.model).explain(example.text)
    assert result.padding_attention > 0.5 and not result.unclear  # so it gets a verdict
