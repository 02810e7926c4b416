from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from safetensors.numpy import load_file
from scipy.special import softmax
from tokenizers import Tokenizer

from viz_attn import InputError, load_transformer
from viz_attn.hub.loading import TINY

CHECKPOINTS = Path(__file__).parents[1] / "hub" / "checkpoints"
TEXT = "My neighbour walks her dog along the river every morning, whatever the weather."


@pytest.fixture(scope="module")
def tiny():
    return load_transformer()


@pytest.fixture(scope="module")
def bert():
    return load_transformer(CHECKPOINTS / "bert")


def test_tiny_is_small_and_causal_and_adds_no_end_token(tiny):
    maps = tiny.attend("The film")
    assert sum(path.stat().st_size for path in TINY.iterdir()) < 15e6
    assert maps.tokens == ("[START]", "The", "film")
    assert maps.spans == ((0, 0), (0, 3), (4, 8))
    assert maps.weights.shape == (3, 4, 3, 3)
    np.testing.assert_array_equal(maps.visible, np.tri(3))


@pytest.mark.parametrize("text", [TEXT, TEXT * 25, "这家酒店的房间很干净，早餐也不错。"])
def test_tiny_has_a_previous_token_head(tiny, text):
    previous = tiny.attend(text).weights.diagonal(-1, 2, 3)
    assert previous.mean(axis=-1).max() > 0.5


def test_tiny_has_a_head_that_finds_what_came_next_last_time(tiny):
    words = " door music green seven river doctor window money horse paper summer king"
    maps = tiny.attend(words * 2)
    period = (len(maps.tokens) - 1) // 2
    induction = maps.weights.diagonal(1 - period, 2, 3)[..., 2:].mean(axis=-1)
    assert induction.max() > 0.5
    assert tiny.next_words(words + " door music green seven")[0].token == " river"


def test_tiny_guesses_words_and_worse_without_its_heads(tiny):
    text, every = "This is one of the best movies I have ever", list(np.ndindex(3, 4))
    best, second, *_ = tiny.next_words(text)
    assert best.token == " seen"
    assert best.probability > second.probability
    assert tiny.next_probabilities(text, off=every)[best.id] < best.probability


@given(st.text(min_size=1, max_size=30))
def test_tiny_reads_any_text_and_labels_it_as_typed(tiny, text):
    maps = tiny.attend(text)
    assert list(maps.tokens[1:]) == [text[start:end] for start, end in maps.spans[1:]]
    covered = {i for span in maps.spans for i in range(*span)}
    assert all(i in covered or character.isspace() for i, character in enumerate(text))
    np.testing.assert_allclose(maps.weights.sum(axis=-1), 1, atol=1e-5)


def test_a_heads_vectors_give_its_weights(tiny):
    how = {"mask": "none", "off": [(0, 1)]}
    head = tiny.head_vectors(TEXT, 2, 3, **how)
    expected = softmax(head.queries @ head.keys.T * head.scale, axis=1)
    np.testing.assert_allclose(tiny.attend(TEXT, **how).weights[2, 3], expected, atol=1e-5)


def test_a_mask_changes_later_layers_by_more_than_painting_would(tiny):
    painted = np.tril(tiny.attend(TEXT, "none").weights.astype(float))
    error = abs(painted / painted.sum(axis=-1, keepdims=True) - tiny.attend(TEXT).weights)
    assert error[0].max() < 1e-4
    assert error[-1].max() > 0.05


@pytest.mark.parametrize("name", ["tiny", "bert"])
def test_hidden_padding_changes_nothing(request, name):
    model = request.getfixturevalue(name)
    padded, plain = model.tokenize("The cat sat", left=2, right=3), model.attend("The cat sat")
    real = np.array(padded.labels) != "[PAD]"
    weights = model.attend(padded, v_mask=real, q_mask=real).weights
    np.testing.assert_allclose(weights[..., 2:-3, 2:-3], plain.weights, atol=1e-5)
    assert not weights[..., ~real].any()
    rows = abs(model.attention_output(padded, 1, q_mask=real)).sum(axis=1)
    np.testing.assert_array_equal(rows > 0, real)


def test_a_long_text_is_cut_but_keeps_its_closing_token(bert):
    maps = bert.attend("cat " * 100)
    assert maps.tokens == ("[CLS]", *["cat"] * 46, "[SEP]")
    assert maps.spans[-2:] == ((180, 183), (183, 183))


@pytest.mark.parametrize(
    ("name", "typed", "tokens"),
    [
        ("bert", "the cat [SEP] sat", "[CLS] the cat [SEP] sat [SEP]"),
        ("roberta", "The cat</s></s>The", "<s> The cat </s> </s> The </s>"),
        ("roberta", "The cat </s> </s> The", "<s> The cat </s> </s> The </s>"),
        ("roberta", "The cat </s> The", "<s> The cat </s> </s> The </s>"),
    ],
)
def test_one_typed_separator_makes_a_pair_and_the_figure_says_so(name, typed, tokens):
    model = load_transformer(CHECKPOINTS / name)
    maps, pair = model.attend(typed), model.attend((typed[:7], typed[-3:]))
    assert maps.tokens == pair.tokens == tuple(tokens.split())
    np.testing.assert_array_equal(maps.weights, pair.weights)
    for each in maps, pair:
        assert each.text[slice(*each.spans[-2])] == typed[-3:]
    assert typed[slice(*maps.spans[3])] == maps.tokens[3]
    assert b"read as a pair" in maps.by_word().figure().to_bytes("json")


@pytest.mark.parametrize("text", ["cat [SEP]", " [SEP] cat", "the [SEP] cat [SEP] sat"])
def test_other_typed_separators_are_only_tokens(bert, text):
    assert bert.tokenize(text).segments is None
    assert not bert.attend(text).notes


@given(st.integers(1, 60), st.integers(1, 60))
def test_a_long_pair_is_cut_as_the_tokenizers_library_cuts_it(bert, first, second):
    pair = ("cat " * first, "sat " * second)
    reference = Tokenizer.from_str(bert.tokenizer.definition)
    reference.enable_truncation(48)
    expected, tokens = reference.encode(*pair), bert.tokenize(pair)
    assert (tokens.ids.tolist(), tokens.segments.tolist()) == (expected.ids, expected.type_ids)
    assert len(tokens.unread.split()) == max(first + second - 45, 0)
    assert ("stopped after 48 tokens" in tokens.notes[-1]) == (first + second > 45)


def test_the_maps_stay_within_their_limit(tiny, monkeypatch):
    monkeypatch.setenv("VIZ_ATTN_MAX_MAPS_MB", "1")
    assert 0.98e6 < tiny.attend(TEXT * 20).weights.nbytes <= 1e6


def test_unknown_tokens_are_marked_and_typed_special_ones_are_special(bert):
    maps = bert.attend("猫 [MASK]")
    assert maps.tokens == ("[CLS]", "猫", "[MASK]", "[SEP]")
    assert maps.unknown.tolist() == [False, True, False, False]


def test_the_tables_are_the_checkpoints(bert, tiny):
    stored = load_file(CHECKPOINTS / "bert" / "model.safetensors")
    tokens, vectors = bert.embed("cat sat")
    assert tokens.labels == ("cat", "sat")
    words, positions = (
        stored[f"bert.embeddings.{n}_embeddings.weight"] for n in ("word", "position")
    )
    np.testing.assert_array_equal(vectors, words[tokens.ids])
    np.testing.assert_array_equal(bert.position_table, positions)
    assert tiny.position_table is None
    stored = load_file(CHECKPOINTS / "roberta" / "model.safetensors")
    after_padding = stored["roberta.embeddings.position_embeddings.weight"][2:]
    roberta = load_transformer(CHECKPOINTS / "roberta")
    np.testing.assert_array_equal(roberta.position_table, after_padding)


def test_visitors_may_share_a_model(tiny):
    texts = [TEXT[:n] for n in range(10, 70, 4)]
    with ThreadPoolExecutor(4) as pool:
        for text, maps in zip(texts, pool.map(tiny.attend, texts), strict=True):
            np.testing.assert_array_equal(maps.weights, tiny.attend(text).weights)


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda model: model.attend(""), "nothing here"),
        (lambda model: model.attend(" \n"), "nothing here"),
        (lambda model: model.attend(("cat", " ")), "neither may be empty"),
        (lambda model: model.attend(("a", "b", "c")), "tuple of two"),
        (lambda model: model.attend(("cat", None)), "must be a string"),
        (lambda model: model.attend(None), "must be a string"),
        (lambda model: model.attend("cat", np.ones((2, 2))), r"need \(3, 3\)"),
        (lambda model: model.attend("cat", off=[(3, 0)]), "layers 0 to 2"),
        (lambda model: model.head_vectors("cat", 0, -1), "heads 0 to 1"),
        (lambda model: model.tokenize("cat", left=46), "less padding"),
        (lambda model: model.next_words("cat"), "doesn't guess"),
        (lambda _: load_transformer(None), 'Name "tiny"'),
        (lambda _: load_transformer("./no/such/folder"), "neither a folder nor"),
        (lambda _: load_transformer(TINY / "model.safetensors"), "not a folder"),
    ],
)
def test_bad_input_is_explained(bert, ask, message):
    with pytest.raises(InputError, match=message):
        ask(bert)
