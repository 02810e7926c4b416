import numpy as np

import viz_attn
from viz_attn.training.rows import incidence
from viz_attn.training.vectors import WordVectors, borrow

WORDS = ["[PAD]", "[UNK]", "好", "人", "好人", "rare", "unused"]
TEXTS, CLASSES = [[4, 5], [2, 2], [3], [4, 3]], [[0], [0], [1], [1]]


def vectors(texts=TEXTS, classes=CLASSES):
    return WordVectors(WORDS, 8, None, texts, incidence(classes, 2), np.random.default_rng(0))


def test_a_text_sees_the_evidence_of_a_table_that_lacks_it():
    ids, whole, rest = np.array(TEXTS[0]), vectors(), vectors(TEXTS[1:], CLASSES[1:])
    rest.worth = whole.worth
    seen = whole.look_up(ids, incidence([[0], [0]], 2))
    np.testing.assert_allclose(seen, rest.look_up(ids), atol=1e-6)
    assert not seen[1].any()  # "rare" is in no other text
    assert whole.table()[5].any()


def test_what_a_word_learns_reaches_its_characters_and_nothing_else():
    words = vectors()
    before = words.table()
    words.learn(np.array([4]), np.ones((1, 8), np.float32))
    assert np.flatnonzero((words.table() < before).all(1)).tolist() == [2, 3, 4]
    assert (words.table() == before)[[0, 1, 5, 6]].all()


def test_borrowed_vectors_keep_their_meaning_at_any_width():
    words = ["[PAD]", "[UNK]", "dog", "cat", "democracy", "ж"]
    for width in (40, 4_000):
        pad, _, dog, cat, other, unknown = borrow(viz_attn.load_classifier().model, words, width)
        assert len(dog) <= width
        assert np.linalg.norm(dog - cat) < np.linalg.norm(dog - other)
        assert not pad.any() and not unknown.any()
