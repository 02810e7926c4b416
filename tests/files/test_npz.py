import io
import zipfile
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.maps import translation, windowed
from viz_attn import InputError, load_maps

WEIGHTS = np.array([[0.25, 0.75, 0], [0.5, 0.5, 0]])


def saved(*unnamed, save=np.savez, **arrays):
    save(file := io.BytesIO(), *unnamed, **arrays)
    return file


def zipped(member, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", compression) as archive:
        archive.writestr("weights.npy", member)
    return file


def test_cross_attention_is_read_from_a_path(tmp_path):
    arrays = {"tokens": ["the", "cat"], "key_tokens": ["那", "猫", "。"], "visible": [1, 1, 0]}
    np.savez_compressed(tmp_path / "a.npz", weights=WEIGHTS.astype(np.float16), **arrays)
    maps = load_maps(tmp_path / "a.npz")
    assert maps.weights[0, 0].tolist() == WEIGHTS.tolist()
    assert (maps.tokens, maps.key_tokens) == (("the", "cat"), ("那", "猫", "。"))
    assert maps.visible.tolist() == [[True, True, False]] * 2


@pytest.mark.parametrize(
    "file",
    [
        saved(WEIGHTS, ["a", "é"]),
        saved(Attentions=WEIGHTS, Tokens=[b"a", "é".encode()]),
        saved(
            weights=np.asfortranarray(WEIGHTS, ">f4"), query_tokens=np.array([["a", "é"]], ">U1")
        ),
        saved(weights=WEIGHTS, tokens=["a", "é"], config=np.array({"unread": 1})),
    ],
)
def test_files_as_people_save_them_give_the_same_maps(file):
    maps = load_maps(file)
    assert (maps.weights[0, 0].tolist(), maps.tokens) == (WEIGHTS.tolist(), ("a", "é"))


@pytest.mark.parametrize("kind", [str, bytes, object])
def test_tokens_under_a_name_that_we_dont_know_are_not_passed_over(kind):
    file = saved(weights=np.eye(2), tokens=["le", "chat"], source_tokens=np.array(["a", "b"], kind))
    with pytest.raises(InputError, match=r"source_tokens.*key_tokens"):
        load_maps(file)


def test_the_figure_names_the_arrays_that_were_not_read():
    maps = load_maps(saved(weights=np.eye(2), cross_attentions=np.eye(2), text="the cat"))
    assert "not read from the file: “cross_attentions” and “text”" in maps.figure().caption
    assert not load_maps(saved(weights=np.eye(2))).notes


def test_a_pickle_is_refused_and_never_run(tmp_path):
    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    with pytest.raises(InputError, match="pickled"):
        load_maps(saved(weights=WEIGHTS, tokens=np.array([Trap(), Trap()])))
    assert not (tmp_path / "ran").exists()


def test_a_tiny_file_that_declares_a_huge_array_is_refused():
    header = {"descr": "<f4", "fortran_order": False, "shape": (100_000, 100_000)}
    np.lib.format.write_array_header_1_0(member := io.BytesIO(), header)
    with pytest.raises(InputError, match="40,000 MB"):
        load_maps(zipped(member.getvalue()))


@pytest.mark.parametrize(
    ("file", "message"),
    [
        (io.BytesIO(), "can't be read as an .npz"),
        (saved(WEIGHTS, save=np.save), "can't be read as an .npz"),
        (zipped(saved(WEIGHTS, save=np.save).getvalue(), zipfile.ZIP_BZIP2), "unusual compression"),
        ("no such file.npz", "No such file"),
        (saved(scores=WEIGHTS), "no array named weights. It holds scores"),
        (saved(weights=WEIGHTS, tokens="the cat"), r"tokens has shape \(\)"),
        (saved(weights=WEIGHTS, tokens=[0.5, 0.5]), "must hold strings"),
        (saved(weights=WEIGHTS, tokens=np.array([2**31, 65], "u4").view("U1")), "not Unicode"),
    ],
)
def test_other_files_are_refused_with_the_cause(file, message):
    with pytest.raises(InputError, match=message):
        load_maps(file)


@settings(max_examples=300)
@given(st.booleans(), st.integers(0, 10_000), st.binary(max_size=3), st.integers(0, 3))
def test_a_damaged_file_gives_maps_or_an_input_error(inside, place, noise, lost):
    whole = saved(WEIGHTS, save=np.save if inside else np.savez_compressed).getvalue()
    place %= len(whole)
    damaged = whole[:place] + noise + whole[place + lost :]
    with suppress(InputError):
        assert load_maps(zipped(damaged) if inside else io.BytesIO(damaged)).weights.ndim == 4


@pytest.mark.parametrize("maps", [translation().as_part("decoder"), windowed()])
def test_exported_maps_come_back_whole(maps, tmp_path):
    maps.figure().save(tmp_path / "maps.npz")
    back = load_maps(tmp_path / "maps.npz")
    assert back.parts.keys() == maps.parts.keys()
    for ours, theirs in zip(
        back.parts.values() or [back], maps.parts.values() or [maps], strict=True
    ):
        np.testing.assert_array_equal(ours.weights, theirs.weights)
        np.testing.assert_array_equal(ours.visible, theirs.visible)
        assert (ours.tokens, ours.key_tokens, ours.notes) == (theirs.tokens, theirs.key_tokens, ())
        assert ours.by_word().tokens == theirs.by_word().tokens


def test_an_encoder_decoder_is_read_under_the_names_that_transformers_gives(tmp_path):
    arrays = {f"{name}_attentions": part.weights for name, part in translation().parts.items()}
    tokens = {
        "tokens": ["<pad>", "▁die", "▁Kat", "ze", "</s>"],
        "key_tokens": ["the", "cat", "</s>"],
    }

    def load(**changes):
        given = {name: a for name, a in (arrays | tokens | changes).items() if a is not None}
        np.savez(tmp_path / "t5.npz", **given)
        return load_maps(tmp_path / "t5.npz")

    assert load().as_part("decoder").tokens == ("<pad>", "die", "Kat", "ze")
    assert load().as_part("encoder").tokens == ("the", "cat", "</s>")
    with pytest.raises(InputError, match="don't fit 3 queries"):
        load(encoder_attentions=np.eye(5))
    with pytest.raises(InputError, match="has only decoder"):
        load(encoder_attentions=None)
    with pytest.raises(InputError, match="can't be read"):
        load(passages=np.frombuffer(b'[["a", ["a"], []]]', "u1"))
