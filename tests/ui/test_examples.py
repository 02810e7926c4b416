import pytest

import viz_attn
from viz_attn.ui.classifier.examples import EXAMPLES


@pytest.mark.parametrize(
    ("name", "struck", "before", "after"),
    [
        ("contrast", "wonderful", "positive", "negative"),
        ("negation", "not", "negative", "positive"),
        ("sarcasm", "", "positive", "positive"),  # wrong, as its lesson says
        ("中文", "", "positive", "positive"),
    ],
)
def test_an_example_still_teaches_its_lesson(name, struck, before, after):
    model, text, _ = EXAMPLES[name]
    classifier = viz_attn.load_classifier(model)
    assert classifier.explain(text).prediction == before
    assert classifier.explain(text.replace(struck, "")).prediction == after


def test_most_attention_goes_to_padding_in_its_example():
    model, text, _ = EXAMPLES["padding"]
    assert viz_attn.load_classifier(model).explain(text).padding_attention > 0.5
