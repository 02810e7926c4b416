import numpy as np
import pytest

import viz_attn
from tests.classifiers import by_hand
from viz_attn.evaluation.reliance import Reliance


def test_scores_worked_by_hand():
    # Weights are even, so a word adds its feeling ÷ the text's length.
    classifier = by_hand({"good": (4, 1), "fine": (1, 1), "bad": (-6, 1)})
    texts = ["Good fine", "good GOOD", "bad good", "bad", "unknown"]
    work = Reliance(classifier, texts).finish()
    found = {
        name: [(w.word, pytest.approx(w.score, abs=1e-4), [*w.rows], w.elsewhere) for w in words]
        for name, words in work.words().items()
    }
    assert found == {
        "negative": [("bad", (3 + 6) / 2, [3, 2], 0)],
        "positive": [("good", (2 + 4) / 2, [1, 0], 1), ("fine", 0.5 / 2, [0], 0)],
    }
    assert work.top_words == [("good", "fine"), ("good",), ("bad",), ("bad",), ()]


@pytest.mark.slow
def test_a_planted_shortcut_comes_out_on_top():
    """Each class has honest, noisy cues. Most texts of one also have a word that means nothing."""
    random = np.random.default_rng(0)
    cues = {
        "food": ["soup", "bread", "salt", "oven"],
        "sport": ["goal", "race", "team", "ball"],
        "travel": ["train", "hotel", "map", "beach"],
    }
    filler = ["the", "a", "we", "saw", "that", "old", "new", "day", "and", "it"]
    texts, labels = [], list(cues) * 200
    for label in labels:
        topic = label if random.random() < 0.8 else random.choice(list(cues))
        words = [*random.choice(filler, 6), random.choice(cues[topic])]
        words += ["tuesday"] * (label == "sport" and random.random() < 0.6)
        texts.append(" ".join(random.permutation(words)))
    classifier = viz_attn.train(
        texts, labels, pretrained=False, units=16, embedding_dim=32, verbose=False
    )
    words = viz_attn.relied_words(classifier, texts)
    assert words["sport"][0].word == "tuesday"
    assert sorted(words["sport"][0].rows) == [i for i, t in enumerate(texts) if "tuesday" in t]
    assert words["food"][0].word in cues["food"]
