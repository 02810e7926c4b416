"""Spoiled files, odd texts and odd masks give a sound result or an InputError, and nothing else.

For a longer hunt: `FUZZ_CASES=5000 pytest tests/test_bad_input.py`.
"""

import os
import shutil
from contextlib import suppress
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as some
from hypothesis.extra.numpy import arrays

from tests import damage
from tests.uploads import CASES, files, opened, read
from viz_attn import InputError, load_classifier, load_transformer
from viz_attn.hub.families import blueprint_of, family_of
from viz_attn.hub.foreign import read_config
from viz_attn.hub.tensors import Tensors
from viz_attn.hub.tokenizer import read_tokenizer
from viz_attn.loading import open_contents

COUNT = int(os.environ.get("FUZZ_CASES", 80))
CHECKPOINTS = sorted((Path(__file__).parent / "hub" / "checkpoints").iterdir())


def spoiled_copies(sets, count, scratch):
    """Sets of files, each with one file spoiled. A failure prints its seed last."""
    for seed in range(count):
        print("seed", seed)
        random, folder = Random(seed), scratch / str(seed)
        folder.mkdir()
        paths = [Path(shutil.copy(path, folder)) for path in random.choice(sets)]
        path = random.choice(paths)
        path.write_bytes(damage.in_file(path.name, path.read_bytes(), random))
        yield paths
        shutil.rmtree(folder)


def assert_some_are_refused(attempt, cases):
    """And some are not, or the damage would be too crude to reach the later checks."""
    passed = []
    for case in cases:
        passed.append(False)
        with suppress(InputError):
            attempt(case)
            passed[-1] = True
    assert set(passed) == {True, False}


def test_spoiled_keras_files(tmp_path):
    cases = spoiled_copies([files(name) for name in CASES], COUNT, tmp_path)
    assert_some_are_refused(lambda paths: opened(*paths).missing({}), cases)


def test_spoiled_keras_configs():
    whole = [contents for name in CASES if (contents := read(*files(name))).config]
    random = Random(0)
    picked = random.choices(whole, k=5 * COUNT)
    cases = [replace(each, config=damage.in_json(each.config, random)) for each in picked]
    cases += [replace(whole[0], config=value) for value in damage.ODD_VALUES]
    assert_some_are_refused(lambda contents: open_contents(contents).missing({}), cases)


def test_spoiled_transformers(tmp_path):
    def attempt(paths):
        config = read_config(folder := paths[0].parent)
        family, blueprint = family_of(config), blueprint_of(config)
        for _, tensors in Tensors(folder, family, blueprint):
            assert all(np.isfinite(tensor).all() for tensor in tensors)
        assert np.isfinite([blueprint.epsilon, *blueprint.rotary]).all()
        read_tokenizer(folder, config).encode("The café 猫 <new>")

    sets = [sorted(set(f.iterdir()) - {f / "expected.npz"}) for f in CHECKPOINTS]
    assert_some_are_refused(attempt, spoiled_copies(sets, 2 * COUNT, tmp_path))


@pytest.mark.parametrize("name", ["x" * 5_000, "x" * 5_000 + ".h5", "a\0b", "~nobody-at-all/x"])
def test_a_name_that_no_file_could_have(name):
    with pytest.raises(InputError):
        load_classifier(name)
    with pytest.raises(InputError):
        load_transformer(Path(name))


# Texts and masks

MARKUP = "<planted a='1'>"
PIECES = [
    *"\0\r\n\t \xa0\u200b\u200d\u202e\u2028\ufeff\u0301\ud83d'\"&$\\İßﬁ㍿ﷺ好。😀🏽",
    *("good", "not bad", "[PAD]", "[START]", "##", "a" * 120, "</script>", "<br />", MARKUP),
]
TEXTS = some.lists(some.sampled_from(PIECES), max_size=10).map("".join)


@pytest.fixture(scope="module", params=["english", "keras"])
def classifier(request):
    name = "k2_lstm_masked_sigmoid"
    own = request.param == "keras"
    return opened(*files(name)).build(CASES[name]["settings"]) if own else load_classifier()


@pytest.fixture(scope="module")
def tiny():
    return load_transformer()


def assert_stays_text(html):
    tags, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append(tag)
    parser.feed(html.encode().decode())
    assert tags and "planted" not in tags


@settings(max_examples=COUNT // 4)
@given(TEXTS)
def test_any_text_is_explained_checked_and_drawn(classifier, text):
    try:
        result = classifier.explain(text)
    except InputError as error:
        assert "\ud83d" in text or "text" in str(error)
        return
    assert result.tokens == tuple(text[start:end] for start, end in result.spans)
    assert result.attention.sum() + result.padding_attention == pytest.approx(1, abs=1e-5)
    np.testing.assert_allclose(classifier.predict([text])[0], result.probabilities, atol=1e-4)
    assert "nan" not in repr(classifier.check(text))
    assert_stays_text(result._repr_html_())


@settings(max_examples=COUNT // 2)
@given(TEXTS)
def test_any_text_is_attended_to_and_drawn(tiny, text):
    if not text or "\ud83d" in text:
        with pytest.raises(InputError):
            tiny.attend(text)
        return
    maps = tiny.attend(text)
    np.testing.assert_allclose(maps.by_word().weights.sum(-1), 1, atol=1e-5)
    assert_stays_text(maps.to_html())


@given(arrays(bool, (4, 4)), arrays(bool, 4), arrays(bool, 4), some.sampled_from("?if"))
def test_any_mask_is_obeyed_in_every_layer(tiny, mask, v_mask, q_mask, kind):
    weights = tiny.attend("The film was", mask.astype(kind), v_mask=v_mask, q_mask=q_mask).weights
    allowed = mask & v_mask
    assert not weights[..., ~allowed].any()
    assert abs(weights.sum(-1) - allowed.any(-1)).max() < 1e-5


@pytest.mark.parametrize("argument", ["mask", "v_mask", "q_mask"])
def test_what_is_no_mask_is_refused(tiny, argument):
    for value in damage.ODD_VALUES[1:]:
        for mask in value, [value] * 4, [[value] * 4] * 4:
            if mask is value or value not in (0, 1):
                with pytest.raises(InputError):
                    tiny.attend("The film was", **{argument: mask})


@pytest.mark.parametrize("off", [(0, 1), [(0, 1, 2)], [(1.0, 0)], [(True, 0)], [(-1, 0)], ["01"]])
def test_what_is_no_head_is_refused(tiny, off):
    with pytest.raises(InputError, match="head"):
        tiny.attend("The film was", off=off)
