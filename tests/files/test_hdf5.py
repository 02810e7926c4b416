import h5py
import numpy as np
import pytest

from tests.uploads import copied, read, refusal

KERNEL = "classifier/vars/0"


def external_link(root, other):
    root[KERNEL] = h5py.ExternalLink(str(other), "x")


def soft_link(root, other):
    root[KERNEL] = h5py.SoftLink("/attention/vars/0")


def external_storage(root, other):
    root.create_dataset(KERNEL, (18, 2), "f4", external=[(str(other), 0, 144)])


def virtual(root, other):
    layout = h5py.VirtualLayout((18, 2), "f4")
    layout[:] = h5py.VirtualSource(str(other), "x", (18, 2))
    root.create_virtual_dataset(KERNEL, layout)


def huge(root, other):
    root.create_dataset(KERNEL, (10**6, 10**6), "f4", chunks=(9, 9))


def never_written(root, other):
    root.create_dataset(KERNEL, (18, 2), "f4")


def quantised(root, other):
    root[KERNEL] = np.ones((18, 2), "i1")


def absent(root, other):
    pass


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (external_link, "link to another file"),
        (soft_link, "link to another file"),
        (external_storage, "link to another file"),
        (virtual, "link to another file"),
        (huge, "would expand to 4,000,000 MB"),
        (never_written, "is missing"),
        (quantised, "floating-point"),
        (absent, "is missing"),
    ],
)
def test_a_tensor_that_is_not_simply_there_is_named(spoil, message, tmp_path):
    weights, words = copied("k3_weights_h5", tmp_path)
    with h5py.File(tmp_path / "other.h5", "w") as other:
        other["x"] = np.ones((18, 2), "f4")
    with h5py.File(weights, "a") as root:
        del root[KERNEL]
        spoil(root, tmp_path / "other.h5")
    found = refusal(weights, words)
    assert message in found and KERNEL in found


def test_the_named_layout_must_list_exactly_its_tensors(tmp_path):
    weights, words = copied("k2_weights_h5", tmp_path)
    with h5py.File(weights, "a") as root:
        root["dense/stowaway:0"] = np.ones(3, "f4")
    assert "dense/stowaway:0 in weights.h5 is left over" in refusal(weights, words)
    with h5py.File(weights, "a") as root:
        del root["dense/text_bi_rnn_att/dense/bias:0"]
    assert "dense/bias:0 is missing" in refusal(weights, words)


def test_a_list_of_names_may_be_split_over_attributes(tmp_path):
    weights, _ = copied("k2_weights_h5", tmp_path)
    expected = [str(layer) for layer in read(weights).layers]
    with h5py.File(weights, "a") as root:
        names = np.array(list(root.attrs.pop("layer_names")), "S")
        root.attrs.update(layer_names0=names[:1], layer_names1=names[1:])
    assert [str(layer) for layer in read(weights).layers] == expected


def test_hdf5_that_is_not_keras_is_explained(tmp_path):
    with h5py.File(tmp_path / "data.h5", "w") as root:
        root["x_train"] = np.ones((4, 4), int)
    assert "holds no Keras weights" in refusal(tmp_path / "data.h5")
