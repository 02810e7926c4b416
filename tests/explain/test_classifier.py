import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as some

import viz_attn
from tests.classifiers import VARIETIES, at_random
from viz_attn import InputError

TEXTS = ["a", "b c zz d", "a b c d e f g h a b c d", "H, g!"]


@pytest.fixture(scope="module")
def english():
    return viz_attn.load_classifier()


def test_importing_the_package_and_its_command_loads_neither_tensorflow_nor_streamlit():
    script = "import sys, viz_attn.commands.main\n"
    script += "sys.exit(bool({'tensorflow', 'streamlit'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


@pytest.mark.parametrize("variety", VARIETIES)
def test_a_batch_gives_what_each_text_gives_alone(variety):
    classifier = at_random(**VARIETIES[variety])
    alone = [classifier.explain(text).probabilities for text in TEXTS]
    np.testing.assert_allclose(classifier.predict(TEXTS), alone, atol=1e-6)
    np.testing.assert_allclose(classifier.predict(TEXTS * 70), alone * 70, atol=1e-6)
    assert classifier.predict([]).shape == (0, len(classifier.class_names))


def test_text_is_cut_and_padded_as_keras_does():
    classifier = at_random(**VARIETIES["circulating"])
    fed = np.array([[10, 3, 4, 1, 5, 0, 0, 0, 0], [5, 6, 7, 8, 9, 2, 3, 4, 5]])
    np.testing.assert_allclose(
        classifier.predict(TEXTS[1:3]), classifier.model.network(fed), atol=1e-6
    )
    short, long = map(classifier.explain, TEXTS[1:3])
    assert short.tokens == ("[START]", "b", "c", "zz", "d")
    assert short.spans == ((0, 0), (0, 1), (2, 3), (4, 6), (7, 8))
    assert short.padding_attention == pytest.approx(
        np.sum(classifier.model.network.trace(fed)[1][0, 5:])
    )
    assert long.read == (6, 23)


def test_the_faults_of_the_circulating_model_are_named_and_a_sound_one_has_none(english):
    classifier = at_random(**VARIETIES["circulating"])
    result = classifier.explain("a b")
    notes = " ".join(result.notes)
    assert f"{result.padding_attention:.0%} of this text's attention went to padding" in notes
    assert "more than 48.02%" in notes  # e² / (e² + 8)
    assert "6 padding ids" in notes and "fixes the length at 9" in notes
    assert english.explain("A fine film.").notes == []


@given(some.text(max_size=60))
def test_any_text_gets_a_consistent_explanation_or_a_plain_refusal(english, text):
    try:
        result = english.explain(text)
    except InputError as error:
        assert "text" in str(error)
        return
    assert result.tokens == tuple(text[start:end] for start, end in result.spans)
    assert list(result.spans) == sorted(result.spans)
    assert result.attention.sum() == pytest.approx(1, abs=1e-5)
    assert abs(result.leftover) < 1e-3
    assert len(english.study(text).scores("leave_one_out")) == len(result.words)


@pytest.mark.parametrize("text", ["", " \n\t", "\u200b"])
def test_an_empty_text_is_refused_in_a_sentence(english, text):
    with pytest.raises(InputError, match="text"):
        english.explain(text)


def test_a_long_text_is_read_up_to_the_limit(english, monkeypatch):
    result = english.explain("good " * 3000)
    assert (len(result.tokens), result.read) == (2000, (0, 9999))
    monkeypatch.setenv("VIZ_ATTN_MAX_CLASSIFIER_TOKENS", "7")
    assert len(english.explain("good " * 3000).tokens) == 7


def test_a_string_is_not_taken_for_a_list_of_letters(english):
    with pytest.raises(InputError, match=r"\[text\]"):
        english.predict("a text")


def test_threads_get_their_own_results(english):
    texts = [f"{word} film " * (i + 1) for i in range(8) for word in ("good", "bad")]
    with ThreadPoolExecutor(8) as pool:
        together = [result.probabilities for result in pool.map(english.explain, texts)]
    np.testing.assert_allclose(together, english.predict(texts), atol=1e-5)


def test_a_failed_save_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    classifier, path = at_random(), tmp_path / "m.keras"
    path.write_text("old")

    def fail(target):
        target.write_text("half")
        raise OSError(28, "disk full")

    monkeypatch.setattr(classifier.model.network, "save", fail)
    with pytest.raises(InputError, match="disk full"):
        classifier.save(path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
