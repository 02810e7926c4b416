import numpy as np
import pytest
import tensorflow as tf

from tests.uploads import copied, files, refusal
from viz_attn.files.bundle import Bundle
from viz_attn.files.gather import gather


def write(prefix, tensors):
    names, values = list(tensors), list(tensors.values())
    tf.raw_ops.SaveV2(
        prefix=str(prefix), tensor_names=names, shape_and_slices=[""] * len(names), tensors=values
    )


def rewrite(index, edit):
    reader = tf.train.load_checkpoint(str(index.with_suffix("")))
    edit(tensors := {key: reader.get_tensor(key) for key in reader.get_variable_to_shape_map()})
    write(index.with_suffix(""), tensors)


def test_a_bundle_is_read_as_tensorflow_wrote_it(tmp_path):
    """In two shards, and with enough keys to fill several blocks of the index."""
    random, types = np.random.default_rng(0), ["f2", "f4", "f8"]
    tensors = {
        f"{i:04}/{'long/' * 40}": random.normal(size=(i % 4, 3)).astype(types[i % 3])
        for i in range(1500)
    }
    write(tmp_path / "a", tensors)
    write(tmp_path / "b", {"words": tf.constant([b"", "é".encode() * 200])})
    tf.raw_ops.MergeV2Checkpoints(
        checkpoint_prefixes=[str(tmp_path / "a"), str(tmp_path / "b")],
        destination_prefix=str(tmp_path / "both"),
    )
    found = gather([tmp_path / "both"], tmp_path)
    bundle = Bundle(found[-1], found)
    assert len(bundle.shards) == 2 and found[-1].path.stat().st_size > 2**18
    for key, expected in tensors.items():
        np.testing.assert_array_equal(bundle.numbers(key), expected, strict=True)
    assert bundle.strings("words") == [b"", "é".encode() * 200]


def test_half_a_checkpoint_names_the_other_half():
    index, data, words = files("k2_checkpoint")
    assert "Add cp.ckpt.data-00000-of-00001" in refusal(index, words)
    assert "Add cp.ckpt.index" in refusal(data, words)


@pytest.mark.parametrize(
    ("half", "spoil", "message"),
    [
        (0, lambda data: data[:-20], "cp.ckpt.index is damaged or cut off"),
        (0, lambda data: data[:50] + b"?" + data[51:], "cp.ckpt.index is damaged or cut off"),
        (1, lambda data: data[:-20], "of-00001 is cut off"),
        (1, lambda data: data[:50] + b"?" + data[51:], "fails its checksum"),
    ],
)
def test_a_damaged_half_is_named(half, spoil, message, tmp_path):
    paths = copied("k2_checkpoint", tmp_path)
    paths[half].write_bytes(spoil(paths[half].read_bytes()))
    assert message in refusal(*paths)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (
            lambda t: t.pop("attention/attention_b/.ATTRIBUTES/VARIABLE_VALUE"),
            "attention_b is miss",
        ),
        (lambda t: t.update({"gate/w/.ATTRIBUTES/VARIABLE_VALUE": [1.0, 2]}), "gate/w (2,)"),
        (lambda t: t.update({"bare": [1.0, 2]}), "bare (2,)"),
        (lambda t: t.pop("_CHECKPOINTABLE_OBJECT_GRAPH"), "TensorFlow 1"),
    ],
)
def test_a_missing_or_extra_key_is_named(edit, message, tmp_path):
    paths = copied("k2_checkpoint", tmp_path)
    rewrite(paths[0], edit)
    assert message in refusal(*paths)
