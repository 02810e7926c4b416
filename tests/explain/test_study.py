from collections import defaultdict

import numpy as np
import pytest
import tensorflow as tf
from scipy.special import expit

import viz_attn
from benchmarks.harness import ROOT
from tests.classifiers import VARIETIES, at_random, by_hand
from viz_attn import InputError
from viz_attn.formulas import FORMULAS
from viz_attn.nn.pooling import ContextPooling

TEXT, PATH = "a h c c zz b g", "integrated_gradients"


def parts_of(study):
    """The figures in the sentence on what integrated gradients add up to."""
    margin, terms = study.measured(PATH).total.split("margin of ")[1].rstrip(".").split(": ")
    pairs = (term.rsplit(" ", 1) for term in terms.split(", "))
    return float(margin), defaultdict(float, {name: float(value) for name, value in pairs})


@pytest.fixture(scope="module")
def simple():
    return by_hand({"the": (0, 1), "good": (4, 5), "bad": (-2, 2)})


@pytest.fixture(scope="module")
def study(simple):
    """Weights 1/8, 5/8 and 2/8, so the logit is (0 + 20 − 4) / 8 = 2."""
    return simple.study("the good bad")


@pytest.fixture(scope="module", params=VARIETIES)
def classifier(request):
    return at_random(**VARIETIES[request.param])


def test_attention_and_contribution_worked_by_hand(study):
    assert study.explanation.prediction == "positive"
    assert study.explanation.probabilities == pytest.approx([expit(-2), expit(2)])
    assert study.scores("attention") == pytest.approx([1 / 8, 5 / 8, 2 / 8])
    assert study.scores("contribution") == pytest.approx([0, 2.5, -0.5], abs=1e-5)


def test_contributions_are_signed_toward_the_prediction(simple):
    result = simple.explain("the bad")
    assert result.prediction == "negative"
    assert result.contributions == pytest.approx([0, 4 / 3], abs=1e-5)


def test_leave_one_out_worked_by_hand(study):
    expected = expit(2) - expit([16 / 7, -4 / 3, 20 / 6])
    assert study.scores("leave_one_out") == pytest.approx(expected, abs=1e-6)


def test_integrated_gradients_worked_by_hand():
    """With equal odds the logit is the mean feeling, so each word gets a third of its own."""
    classifier = by_hand({"the": (0, 1), "good": (6, 1), "bad": (-3, 1)})
    scores = classifier.study("the good bad").scores("integrated_gradients")
    assert scores == pytest.approx([0, 2, -1], abs=1e-3)  # trapezoids, over a slight bend


def test_even_attention_worked_by_hand(simple):
    result = simple.evenly.explain("the good bad")
    assert result.attention == pytest.approx([1 / 3] * 3)
    assert result.margin == pytest.approx(2 / 3, abs=1e-5)


def test_contributions_padding_and_bias_add_up_to_the_margin(classifier):
    result = classifier.explain(TEXT)
    total = result.contributions.sum() + result.padding_contribution + result.bias
    assert total == pytest.approx(result.margin, abs=1e-5)
    assert result.attention.sum() + result.padding_attention == pytest.approx(1)


@pytest.mark.slow
@pytest.mark.parametrize("variety", VARIETIES)
def test_preparing_for_typing_changes_no_answer(variety):
    classifier, texts = at_random(**VARIETIES[variety]), ["a", TEXT, "h b " * 20]
    before = [classifier.explain(text) for text in texts]
    classifier.model.prepare_for_typing()
    for was, now in zip(before, map(classifier.explain, texts), strict=True):
        assert now.attention == pytest.approx(was.attention, abs=1e-6)
        assert now.logits == pytest.approx(was.logits, abs=1e-5)


def test_a_tanh_head_leaves_something_over():
    assert abs(at_random(dense_size=[6], dense_activation="tanh").explain(TEXT).leftover) > 0.01


def test_leave_one_out_is_the_model_run_on_the_text_without_each_word(classifier):
    study = classifier.study(TEXT)
    texts = [TEXT[:start] + TEXT[end:] for start, end in study.explanation.word_spans]
    before, *after = classifier.predict([TEXT, *texts])
    expected = (before - after)[:, before.argmax()]
    if study.explanation.prediction.startswith("not "):
        expected = -expected
    assert abs(expected).max() > 1e-3
    assert study.scores("leave_one_out") == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("options", [{}, VARIETIES["relu"], {"pooling": "raffel", "start_id": 10}])
def test_leave_one_out_with_shared_states_is_exact_on_words_of_several_tokens(options):
    classifier, random = at_random(**options), np.random.default_rng(0)
    words = ["-".join(random.choice(list("abcdefgh"), size)) for size in random.integers(1, 4, 37)]
    texts = [" ".join(words[:i] + words[i + 1 :]) for i in range(38)]  # the last is whole
    *after, before = (classifier.explain(text).probabilities for text in texts)
    expected = (before - after)[:, before.argmax()]
    study, some = classifier.study(texts[-1]), np.array([30, 2, 17])
    assert study.falls(study.deletable[some]) == pytest.approx(expected[some], abs=1e-6)
    assert study.falls(study.deletable) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("pooling", FORMULAS)
def test_the_fast_route_to_leave_one_out_equals_the_general_one(pooling):
    study = at_random(pooling=pooling).study("a h-c c zz b g-a-b " * 7)
    fast = study.model.without_each(*study.whole)
    general = study.without(list(study.deletable[:, None]))
    np.testing.assert_allclose(fast, general, atol=1e-5)


@pytest.mark.parametrize("truncating", ["pre", "post"])
def test_the_fast_route_lets_cut_off_tokens_move_up(truncating, monkeypatch):
    classifier = at_random()
    classifier.model.truncating = truncating
    for most in 12, 13, 31:  # at different places in the words
        monkeypatch.setattr(classifier.model, "maxlen", most)
        study = classifier.study("b-g a h-c c g-a-b " * 3 + "a-b c d-e-f")
        assert len(study.explanation.tokens) == most < len(study.whole[0])
        fast = study.model.without_each(*study.whole)
        np.testing.assert_allclose(fast, study.without(list(study.deletable[:, None])), atol=1e-5)


def test_a_new_pooling_takes_the_general_route(monkeypatch):
    class AgainstTheSum(ContextPooling):
        """Each score depends on the whole text, which the fast route would get wrong."""

        def score(self, h):
            return tf.reduce_sum(h * tf.reduce_sum(h, 1, keepdims=True), -1), h

    monkeypatch.setattr("viz_attn.nn.pooling.ContextPooling", AgainstTheSum)
    test_leave_one_out_is_the_model_run_on_the_text_without_each_word(at_random())


def test_leaving_out_the_only_word_leaves_the_bias(simple):
    assert simple.study("good").scores("leave_one_out") == pytest.approx([expit(4) - 0.5])


def test_integrated_gradients_add_up_to_the_change_from_zero_embeddings(classifier, request):
    study = classifier.study(TEXT)
    blank = at_random(**VARIETIES[request.node.callspec.params["classifier"]])
    blank.model.network.embedding.set_weights([np.zeros((11, 5))])
    change = study.explanation.margin - blank.explain(TEXT).logits @ study.explanation.direction
    margin, parts = parts_of(study)
    assert margin - parts["its value at zero embeddings"] == pytest.approx(change, abs=0.011)
    assert parts["the words"] == pytest.approx(study.scores(PATH).sum(), abs=0.0051)
    found = parts["the words"] + parts["padding"]
    assert found == pytest.approx(change, abs=0.02 * abs(float(change)) + 0.01)  # as rounded


def test_integrated_gradients_match_a_plain_sum_over_embedding_gradients():
    classifier = at_random()
    study, network = classifier.study(TEXT), classifier.model.network
    x = network.embedding(classifier.model.tokenizer.encode(TEXT).ids)
    path = tf.constant((np.arange(500, dtype="float32") + 0.5) / 500)[:, None, None] * x
    with tf.GradientTape() as tape:
        tape.watch(path)
        logits = network.classifier(network.pooling(network.rnns[0](path)))
        margins = logits * study.explanation.direction
    expected = (tape.gradient(margins, path).numpy().mean(0) * x.numpy()).sum(1)
    assert study.measured(PATH).values == pytest.approx(
        expected, abs=0.01 * float(abs(expected).max())
    )


def test_integrated_gradients_add_up_on_the_bundled_model_which_has_cliffs():
    classifier = viz_attn.load_classifier()
    words = (ROOT / "benchmarks/passage.txt").read_text().split()
    for start, length in [(0, 200), *((i, 25) for i in range(0, 140, 20))]:
        study = classifier.study(" ".join(words[start : start + length]))
        ids, direction = study.whole[0], study.explanation.direction
        [start, *_], _ = classifier.model.path_gradients(ids, np.zeros(16), direction)
        change = study.explanation.margin - start
        assert study.scores(PATH).sum() == pytest.approx(change, rel=0.02)


def test_an_independent_label_can_be_picked():
    classifier = at_random(**VARIETIES["labels"])
    for name, p in zip(classifier.class_names, classifier.predict([TEXT])[0], strict=True):
        result = classifier.explain(TEXT, name)
        assert result.prediction == (name if p > 0.5 else f"not {name}")
        assert result.confidence == pytest.approx(max(p, 1 - p))
    with pytest.raises(InputError, match="class 0, class 1, class 2"):
        classifier.explain(TEXT, "spam")
