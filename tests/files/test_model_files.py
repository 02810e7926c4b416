"""Files as people bring them: loose, zipped, in a messy folder, or not what they seem."""

import json
import pickle
import zipfile
from collections import OrderedDict

import h5py
import numpy as np
import pytest

from tests.uploads import FOLDER, copied, files, read, refusal, unzipped, zipped

WEIGHTS, WORDS = files("k2_weights_h5")
POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 33912\n"


def summary(contents):
    tensors = [array.tolist() for layer in contents.layers for array in layer.arrays]
    return tensors, contents.config, contents.vocabulary.numbers


@pytest.mark.parametrize("name", ["k2_checkpoint", "k2_savedmodel", "k3_context_vectorizer"])
def test_a_folder_and_its_zip_are_read_like_the_loose_files(name, tmp_path):
    members = {f"run 1/{path.name}": path.read_bytes() for path in files(name)}
    members |= {
        "run 1/README.txt": "Trained on Tuesday.",
        "run 1/history.pkl": pickle.dumps({"loss": [1]}),
        "run 1/stopwords.txt": "a\nthe\n",
        "run 1/label2id.json": '{"bad": 0, "good": 1}',
        "run 1/__init__.py": "",
        "run 1/.ipynb_checkpoints/old.h5": WEIGHTS.read_bytes(),
        "__MACOSX/run 1/._vocab.txt": b"\0\5",
    }
    expected = summary(read(*files(name)))
    assert summary(read(zipped(tmp_path / "RUN.ZIP", members))) == expected
    assert summary(read(FOLDER / name)) == expected


@pytest.mark.parametrize("name", ["k2_savedmodel", "k3_context_vectorizer"])
def test_the_parts_of_an_archive_may_come_loose(name, tmp_path):
    archive, *others = files(name)
    for member, data in unzipped(archive).items():
        (tmp_path / member.rpartition("/")[2]).write_bytes(data)
    assert summary(read(*tmp_path.iterdir(), *others)) == summary(read(archive, *others))


def test_a_checkpoint_may_be_named_by_its_prefix():
    index, _, words = files("k2_checkpoint")
    assert summary(read(index.with_suffix(""), words)) == summary(read(*files("k2_checkpoint")))


def test_a_file_is_known_by_its_content_not_its_name(tmp_path):
    (tmp_path / "best").write_bytes(WEIGHTS.read_bytes())
    assert summary(read(tmp_path / "best", WORDS)) == summary(read(WEIGHTS, WORDS))


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("m.h5", b"", "m.h5 is empty"),
        ("m.h5", POINTER, "git lfs pull"),
        ("m.h5", b"<!DOCTYPE html><html>", "web page"),
        ("m.h5", WEIGHTS.read_bytes()[:9000], "m.h5 is damaged or cut off"),
        ("m.h5", b"\x89HD", "damaged or cut off"),
        ("m.keras", files("k3_keras")[0].read_bytes()[:-99], "m.keras is damaged or cut off"),
        ("m.h5", pickle.dumps([1]), "is a pickle"),
        ("m.pt", pickle.dumps(0x1950A86A20F9469CFC6C, 2), "PyTorch"),
        ("m.onnx", b"\x08\x07", "other runtimes"),
        ("m.tar.gz", b"\x1f\x8b\x08", "not a zip"),
        ("m.png", b"\x89PNG", "neither weights nor a vocabulary"),
        ("saved_model.pb", b"\x08\x01", "variables folder"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_is_no_model_is_named_for_what_it_is(name, data, message, tmp_path):
    (tmp_path / name).write_bytes(data)
    assert message in refusal(tmp_path / name, WORDS)


def test_a_bad_file_in_a_zip_is_named_if_the_model_needs_it(tmp_path):
    weights, words = {"m.h5": WEIGHTS.read_bytes()}, {"w.json": WORDS.read_bytes()}
    assert "m.h5 is a Git LFS" in refusal(zipped(tmp_path / "a.zip", words | {"m.h5": POINTER}))
    pickled = weights | {"tokenizer.pickle": pickle.dumps(print)}
    assert "tokenizer.pickle holds a builtins.print" in refusal(zipped(tmp_path / "b.zip", pickled))
    assert "PyTorch" in refusal(zipped(tmp_path / "m.pt", {"m/data.pkl": "", "m/data/0": ""}))


@pytest.mark.parametrize("protocol", range(6))
def test_a_pickled_tokenizer_reads_as_its_json_does(protocol, tmp_path):
    import tensorflow as tf

    tokenizer = tf.keras.preprocessing.text.Tokenizer(5, oov_token=True, lower=False)
    tokenizer.fit_on_texts(["b ä b"])
    (tmp_path / "tok.pkl").write_bytes(pickle.dumps(tokenizer, protocol))
    (tmp_path / "tok.json").write_text(tokenizer.to_json())
    (tmp_path / "index.p").write_bytes(pickle.dumps(OrderedDict(b=2, ä=3), protocol))
    pickled, written, index = (
        read(WEIGHTS, tmp_path / name).vocabulary for name in ("tok.pkl", "tok.json", "index.p")
    )
    assert (pickled.numbers, pickled.tokenizer) == (written.numbers, written.tokenizer)
    assert index.numbers == {"b": 2, "ä": 3} and index.numbers.items() < pickled.numbers.items()


def test_a_pickle_that_names_anything_else_is_refused_and_not_run(tmp_path):
    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    (tmp_path / "tok.pkl").write_bytes(pickle.dumps({"a": 1, "b": Trap()}))
    assert "io.open" in refusal(WEIGHTS, tmp_path / "tok.pkl")
    assert not (tmp_path / "ran").exists()


def test_two_models_or_two_vocabularies_are_not_chosen_between():
    other_weights, other_words = files("k3_raffel_no_bias")
    assert "2 sets of weights" in refusal(WEIGHTS, other_weights, WORDS)
    assert "different vocabularies" in refusal(WEIGHTS, WORDS, other_words)


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
def test_weights_that_are_not_finite_are_named(value, tmp_path):
    weights, words = copied("k3_weights_h5", tmp_path)
    with h5py.File(weights, "a") as root:
        root["classifier/vars/0"][3, 1] = value
    assert "classifier/vars/0 in model.weights.h5 holds NaN" in refusal(weights, words)


def test_size_limits_are_kept(tmp_path, monkeypatch):
    monkeypatch.setenv("VIZ_ATTN_MAX_UNPACKED_MB", "5")
    inner = zipped(tmp_path / "inner.zip", {"m.h5": bytes(3_000_000)}).read_bytes()
    twice = zipped(tmp_path / "a.zip", {"1.zip": inner, "2.zip": inner})
    assert "2.zip would expand to 3 MB" in refusal(twice)
    assert "compression" in refusal(zipped(tmp_path / "b.zip", {"m.h5": "x"}, zipfile.ZIP_BZIP2))
    assert "over 2,000 files" in refusal(
        zipped(tmp_path / "c.zip", {f"{i}": "" for i in range(2001)})
    )
    monkeypatch.setenv("VIZ_ATTN_MAX_UPLOAD_MB", "1")
    (tmp_path / "big.h5").write_bytes(bytes(2_000_000))
    assert "the limit is 1 MB" in refusal(tmp_path / "big.h5")


def test_a_member_is_never_written_under_its_own_name(tmp_path):
    target = tmp_path / "escaped.json"
    members = {"m.h5": WEIGHTS.read_bytes(), f"../{target}": WORDS.read_bytes()}
    contents = read(zipped(tmp_path / "a.zip", members))
    assert contents.vocabulary.numbers == json.loads(WORDS.read_text())
    assert not target.exists()
