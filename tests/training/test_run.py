import random

import numpy as np
import pytest

import viz_attn
from tests.training.made_up import CUES, SMALL, table
from viz_attn.training.run import Training

QUICK = {name: value for name, value in SMALL.items() if name != "verbose"}
UNSEEN, ANSWERS = table(30, seed=1)
NEW_WORDS = {
    "animal": "puppy kitten wolf deer squirrel camel donkey leopard",
    "food": "sandwich pizza pasta cake sausage pie salad noodles",
    "tool": "screwdriver crowbar scissors shovel axe hatchet spade mallet",
}


def predicted(model, texts):
    return [model.class_names[i] for i in model.predict(texts).argmax(1)]


def reopened(model, folder):
    model.save(folder / "model.keras")
    again = viz_attn.load_classifier(folder / "model.keras")
    np.testing.assert_allclose(again.predict(UNSEEN), model.predict(UNSEEN), atol=1e-6)
    assert again.class_names == model.class_names
    return again


def test_the_defaults_learn_words_that_the_table_lacks(tmp_path, capsys):
    model = viz_attn.train(*table(), epochs=8)
    assert "Always answering “animal” gets 33.3%" in capsys.readouterr().err
    assert model.report.learned
    assert predicted(model, UNSEEN) == ANSWERS
    again = reopened(model, tmp_path)
    right = [
        predicted(again, [f"we saw the {word} today" for word in words.split()]).count(name)
        for name, words in NEW_WORDS.items()
    ]
    assert sum(right) >= 18  # of 24, where guessing gets 8


@pytest.mark.slow
def test_chinese_with_a_small_class():
    rng, filler = random.Random(0), ["今天", "我们", "看到", "很多", "这里", "还有", "一些"]
    labels = ["体育"] * 8 + ["财经"] * 112
    cues = {"体育": "足球", "财经": "股票"}
    texts = ["".join(rng.sample([*rng.sample(filler, 4), cues[c]], 5)) for c in labels]
    model = viz_attn.train(texts, labels, epochs=8, verbose=False)
    assert predicted(model, ["今天看到足球", "今天看到股票"]) == ["体育", "财经"]
    assert "Averaged over the classes, it is 100.0% against 50.0%" in model.report.summary


@pytest.mark.slow
def test_a_faint_signal_is_learned_and_not_drowned_by_the_adversarial_push():
    """Each word leans 3 to 2 toward a class, so a text's 15 words are right 79% of the time."""
    rng, sides = random.Random(0), [[f"{side}{i}" for i in range(10)] for side in "жю"]
    labels = [int(rng.random() < 0.45) for _ in range(700)]
    texts = [
        " ".join(rng.choice(sides[label ^ (rng.random() < 0.4)]) for _ in range(15))
        for label in labels
    ]
    model = viz_attn.train(texts[:300], labels[:300], epochs=8, **SMALL | {"adversarial": None})
    assert np.mean(model.predict(texts[300:]).argmax(1) == labels[300:]) > 0.68


def test_a_seed_repeats_the_run_and_leaves_global_randomness_alone():
    state = np.random.get_state()[1].copy()
    first, same, other = (
        viz_attn.train(*table(), epochs=1, seed=seed, **SMALL).predict(UNSEEN) for seed in (1, 1, 2)
    )
    assert (first == same).all()
    assert not np.allclose(first, other, atol=1e-3)
    assert (np.random.get_state()[1] == state).all()


def test_noise_stops_early_keeps_the_best_and_is_called_what_it_is():
    texts, labels = table(150, classes=2)
    random.Random(0).shuffle(labels)
    training = Training(texts, labels, epochs=200, **QUICK)
    *_, report = training.run()
    assert report.ending == "no longer improving"
    assert report.best.epoch < report.epoch < 200
    assert report.summary.endswith("this model may have learned nothing.")
    held = [(texts[i], labels[i]) for i in training.validation]
    p = training.result.predict([text for text, _ in held])
    loss = -np.log([row[int(c == "food")] for row, (_, c) in zip(p, held, strict=True)]).mean()
    assert loss == pytest.approx(min(c.loss for c in report.checks if c.epoch >= 1), abs=1e-4)
    assert loss < report.checks[-1].loss - 1e-3


def test_stop_ends_at_the_next_step_and_only_training_rows_make_the_vocabulary():
    texts, labels = table()
    texts = [f"{text} {chr(0x4E00 + i)}" for i, text in enumerate(texts)]  # a mark of its own
    training, heatmaps = Training(texts, labels, maxlen=6, **QUICK), set()
    for report in training.run():
        heatmaps.add(report.example.attention.tobytes())
        if report.epoch == 4:
            training.stop()
    assert (report.ending, report.epoch) == ("stopped", 4 + 1 / training.epoch_steps)
    assert len(heatmaps) > 2
    assert report.notes == ("Of 90 long texts, the model reads only the first 6 tokens.",)
    unknown = [training.result.model.tokenizer.encode(text).unknown[-1] for text in texts]
    assert np.flatnonzero(unknown).tolist() == training.validation.tolist()


VARIETIES = {
    "stacked": {
        "units": [8, 6],
        "cell": ["lstm", "gru_reset_before"],
        "pooling": "key_query",
        "dense_size": [12, 8],
        "dense_activation": ["relu", "tanh"],
        "embedding_dtype": "float32",
        "vocab_size": 40,
        "maxlen": None,
    },
    "circulating": {
        "pooling": "raffel",
        "pooling_options": {"bias": True, "W_regularizer": "l2", "b_constraint": "non_neg"},
        "rnn_skips_padding": False,
        "attention_skips_padding": False,
        "recurrent_activation": "hard_sigmoid_keras2",
        "last_activation": "sigmoid",
        "maxlen": 9,
        "padding": "pre",
    },
}


@pytest.mark.parametrize("name", VARIETIES)
def test_other_networks_learn_and_reopen_with_no_questions(name, tmp_path):
    model = viz_attn.train(*table(classes=2), epochs=12, **SMALL | VARIETIES[name])
    texts, answers = table(20, classes=2, seed=1)
    assert predicted(reopened(model, tmp_path), texts) == answers
    if name == "circulating":
        assert model.explain("a dog").padding_attention > 0
        assert model.model.network.pooling.b.numpy().min() >= 0


def test_lists_of_labels_get_independent_sigmoids():
    rng, (texts, labels) = random.Random(0), table(150)
    extra = [rng.choice(list(CUES)) for _ in texts]
    texts = [f"{text} {CUES[c][0]}" for text, c in zip(texts, extra, strict=True)]
    model = viz_attn.train(texts, list(zip(labels, extra, strict=True)), epochs=25, **SMALL)
    found = model.predict([f"{text} hammer" for text in UNSEEN]) > 0.5
    expected = [[name in (answer, "tool") for name in CUES] for answer in ANSWERS]
    assert (found == expected).all(1).mean() >= 0.9
