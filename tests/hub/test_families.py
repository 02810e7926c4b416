"""Our transformer against the transformers library, on the checkpoints of make_checkpoints.py."""

import json

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from tests.hub.variants import CHECKPOINTS, SETTINGS, TEXTS, VARIANTS, WEIGHTS, changed
from viz_attn import InputError, load_transformer
from viz_attn.hub.foreign import read_config
from viz_attn.hub.tokenizer import read_tokenizer

RECORDED = json.loads(CHECKPOINTS.with_name("variants.json").read_text())
QUICK = (
    "an lm_head of its own",
    "add_bos_token",
    "additional_special_tokens",
    "tokenizer_class in config.json",
)
NAMES = sorted(folder.name for folder in CHECKPOINTS.iterdir())


@pytest.fixture
def copy(tmp_path):
    """A checkpoint to spoil, with these changes to its config."""

    return lambda name, **changes: changed(tmp_path, name, {"config.json": changes})


def assert_close(found, expected):
    """As close as the README says."""
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-5)


def assert_matches(model, name):
    expected = np.load(CHECKPOINTS / name / "expected.npz")
    text, pair = str(expected["text"]), tuple(expected["pair"].tolist())
    np.testing.assert_array_equal(model.tokenize(text).ids, expected["ids"])
    assert_close(model.attend(text).weights, expected["weights"])
    np.testing.assert_array_equal(model.tokenize(pair).ids, expected["pair_ids"])
    assert_close(model.attend(pair).weights, expected["pair_weights"])
    assert_close(model.attend(model.tokenize(pair[0], right=3)).weights, expected["padded"])
    if "left_padded" in expected:
        assert_close(model.attend(model.tokenize(pair, left=2)).weights, expected["left_padded"])
    assert model.guesses_next_word == ("next" in expected)
    if model.guesses_next_word:
        assert_close(model.next_probabilities(text), expected["next"])


@pytest.mark.parametrize("name", NAMES)
def test_ids_weights_and_guesses_match(name):
    assert_matches(load_transformer(CHECKPOINTS / name), name)


@pytest.mark.parametrize(
    "title", [pytest.param(t, marks=[pytest.mark.slow] * (t not in QUICK)) for t in VARIANTS]
)
def test_what_the_files_record_is_read_as_transformers_reads_it(tmp_path, title):
    model, expected = load_transformer(changed(tmp_path, *VARIANTS[title])), RECORDED[title]
    read = [*map(model.tokenize, TEXTS), model.tokenize("The cat sat", right=3)]
    assert [tokens.ids.tolist() for tokens in read] == expected["ids"]
    for tokens, row in zip(read, expected["rows"], strict=True):
        assert_close(model.attend(tokens).weights[-1, -1, -1], row)
    if "next" in expected:
        assert_close(model.next_probabilities(TEXTS[0])[:12], expected["next"])


def test_masks_and_switched_off_heads_act_inside_the_model():
    model = load_transformer(str(CHECKPOINTS / "gpt2"))
    expected = np.load(CHECKPOINTS / "gpt2" / "expected.npz")
    text = str(expected["text"])
    assert_close(model.attend(text, mask=expected["mask"]).weights, expected["masked"])
    without = model.next_probabilities(text, off=[(1, 0)])
    assert_close(without, expected["next_without_layer_1_head_0"])


def with_tensors(folder, name, *keys):
    return changed(folder, name, {WEIGHTS: lambda found: found | dict.fromkeys(keys, np.ones(8))})


@pytest.mark.parametrize(
    ("name", "key"),
    [
        ("bert", "bert.encoder.layer.0.output.adapter.down.weight"),
        ("bert", "embeddings.word_embeddings.weight"),  # a second encoder's
        ("gpt2", "transformer.h.0.attn.c_attn.lora_A.default.weight"),
        ("qwen2", "model.layers.0.self_attn.q_norm.weight"),
        ("qwen2", "model.layers.0.self_attn.o_proj.bias"),
        ("mistral", "model.layers.0.self_attn.q_proj.bias"),
        ("mistral", "lm_head.bias"),
        ("gpt2", "lm_head.bias"),
    ],
)
def test_a_tensor_that_we_would_leave_out_is_refused(tmp_path, name, key):
    with pytest.raises(InputError, match=f"1 tensor .* such as .*{key}"):
        load_transformer(with_tensors(tmp_path, name, key))


@pytest.mark.parametrize(
    ("name", "keys"),
    [
        (
            "bert",
            ["bert.embeddings.position_ids", "bert.pooler.dense.bias", "cls.predictions.bias"],
        ),
        ("distilbert", ["pre_classifier.bias", "vocab_projector.bias"]),
        ("gpt2", ["h.0.attn.bias", "transformer.h.0.attn.masked_bias"]),
        ("qwen2", ["model.layers.0.self_attn.rotary_emb.inv_freq", "score.weight"]),
    ],
)
def test_task_heads_and_buffers_change_nothing(tmp_path, name, keys):
    assert_matches(load_transformer(with_tensors(tmp_path, name, *keys)), name)


def test_an_older_config_saved_on_windows_gives_the_same(copy):
    older = {"rope_theta": 50.0, "rope_scaling": {"type": "linear", "factor": 2}}
    folder = copy("qwen2", rope_parameters=None, **older)
    for path in folder.glob("*.json"):
        path.write_text(path.read_text("utf-8"), "utf-8-sig", newline="\r\n")
    assert_matches(load_transformer(folder), "qwen2")


def test_a_sliding_window_limits_the_text_to_where_it_has_no_effect(copy):
    mistral = copy("mistral", sliding_window=9, use_sliding_window=False)  # only Qwen2 asks that
    assert load_transformer(mistral).max_tokens == 9
    assert load_transformer(copy("qwen2", sliding_window=9)).max_tokens == 48


@pytest.mark.parametrize(
    ("name", "changes", "message"),
    [
        ("bert", {"model_type": "t5", "auto_map": {"a": "b"}}, "sets auto_map"),
        ("bert", {"model_type": ["bert"]}, "model_type"),
        ("bert", {"position_embedding_type": "relative_key"}, "position_embedding_type"),
        ("bert", {"hidden_act": "mish"}, "hidden_act 'mish'"),
        ("bert", {"pruned_heads": {"0": [1]}}, "pruned_heads"),
        ("bert", {"auto_map": {"AutoModel": "mine.Model"}}, "auto_map"),
        ("bert", {"hidden_size": "8"}, "whole number for hidden_size"),
        ("bert", {"layer_norm_eps": "small"}, "wrong kind"),
        ("bert", {"layer_norm_eps": -1}, "epsilon between 0 and 1"),
        ("bert", {"num_attention_heads": 9}, "don't fit"),
        ("llama", {"rope_parameters": {"rope_theta": float("nan")}}, "no usable angles"),
        ("llama", {"rope_parameters": {"rope_type": "linear", "factor": 0}}, "wrong kind"),
        ("bert", {"num_hidden_layers": 4}, "no encoder.layer.3"),
        ("bert", {"num_hidden_layers": 2}, "16 tensors .* bert.encoder.layer.2"),
        ("bert", {"is_causal": True}, "is_causal"),
        ("gpt2", {"is_causal": False}, "is_causal"),
        ("gpt2", {"transformers_weights": "other.safetensors"}, "transformers_weights"),
        ("bert", {"tokenizer_class": "MyTokenizer"}, "tokenizer MyTokenizer|--torch"),
        ("xlm-roberta", {"model_type": "roberta", "pad_token_id": -1}, "pad_token_id"),
        ("distilbert", {"tokenizer_class": "PhobertTokenizer"}, "PhobertTokenizer needs|--torch"),
        ("distilbert", {"tokenizer_class": "GPT2Tokenizer"}, "GPT2Tokenizer doesn't read it"),
        ("llama", {"attention_bias": True}, "no layers.0.self_attn.q_proj.bias"),
        ("bert", {"intermediate_size": 16}, r"\(8, 12\).*\(8, 16\)"),
        ("bert", {"vocab_size": 20}, "tokenizer that was saved with"),
        ("bert", {"vocab_size": 10**9}, "32,001 MB of memory"),
        ("gpt2", {"scale_attn_by_inverse_layer_idx": True}, "inverse_layer_idx"),
        ("llama", {"rope_parameters": {"rope_type": "yarn"}}, "rope_type 'yarn'"),
        ("llama", {"partial_rotary_factor": 0.5}, "partial_rotary_factor"),
        ("llama", {"quantization_config": {"bits": 4}}, "quantization_config"),
        ("llama", {"num_key_value_heads": 3}, "don't fit"),
    ],
)
def test_what_we_would_get_wrong_is_refused_by_name(copy, name, changes, message):
    with pytest.raises(InputError, match=message):
        load_transformer(copy(name, **changes))


@pytest.mark.parametrize(
    ("name", "file", "contents", "message"),
    [
        ("gpt2", "config.json", None, "config.json is missing"),
        ("gpt2", "config.json", "[]", "one JSON object"),
        ("gpt2", "model.safetensors", None, "Only safetensors"),
        ("gpt2", "model.safetensors", "version https://git-lfs", "damaged or incomplete"),
        ("gpt2", "tokenizer.json", None, "no tokenizer.json"),
        ("gpt2", "tokenizer.json", "{", "tokenizer.json can't be used"),
        ("bert", "tokenizer_config.json", '{"tokenizer_class": "Mine"}', "Mine|--torch"),
        ("gpt2", "tokenizer_config.json", '{"auto_map": {"AutoTokenizer": ["a.B"]}}', "auto_map"),
        ("gpt2", "adapter_config.json", "{}", "holds an adapter"),
        ("llama", "model-00002-of-00003.safetensors", None, "no model-00002"),
        ("llama", "model.safetensors.index.json", '{"weight_map": {"a": "../x"}}', "beside it"),
    ],
)
def test_a_missing_or_damaged_file_is_named(copy, name, file, contents, message):
    path = copy(name) / file
    path.unlink() if contents is None else path.write_text(contents)
    with pytest.raises(InputError, match=message):
        load_transformer(path.parent)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda w: w * np.nan, "NaN"),
        (lambda w: w.astype("f4") * 1e30, "or nearly"),
        (lambda w: w.astype("int8"), "I8"),
    ],
)
def test_unusable_numbers_are_refused(copy, spoil, message):
    path = copy("gpt2") / "model.safetensors"
    save_file({name: spoil(tensor) for name, tensor in load_file(path).items()}, path)
    with pytest.raises(InputError, match=message):
        load_transformer(path.parent)


def with_tokenizer(folder, edit):
    edit(definition := json.loads((folder / "tokenizer.json").read_text("utf-8")))
    (folder / "tokenizer.json").write_text(json.dumps(definition))
    (folder / SETTINGS).write_text('{"tokenizer_class": "TokenizersBackend"}')  # used as saved
    return folder


def test_a_huge_token_id_is_refused_without_counting_up_to_it(copy):
    folder = with_tokenizer(copy("distilbert"), lambda t: t["model"]["vocab"].update(z=2**31))
    with pytest.raises(InputError, match="2,147,483,649 tokens"):
        load_transformer(folder)


def test_a_tokenizer_that_panics_is_refused(copy):
    broken = {"type": "Precompiled", "precompiled_charsmap": ""}
    with pytest.raises(InputError, match=r"tokenizer\.json can't be used"):
        load_transformer(with_tokenizer(copy("gpt2"), lambda t: t.update(normalizer=broken)))


def test_a_tokenizer_that_fails_only_on_some_texts_says_so(copy):
    folder = with_tokenizer(copy("distilbert"), lambda t: t["model"].update(unk_token="absent"))
    tokenizer = read_tokenizer(folder, read_config(folder))
    assert tokenizer.encode("cat").labels == ("[CLS]", "cat", "[SEP]")
    for read, text in (tokenizer.encode, "☃"), (tokenizer.encode_many, ["☃"]):
        with pytest.raises(InputError, match="tokenizer is faulty"):
            read(text)


@pytest.mark.parametrize("change", [{"ids": [2**31]}, {"tokens": []}])
def test_a_broken_record_of_an_added_token_is_the_tokenizers_fault(copy, change):
    def edit(definition):
        definition["post_processor"]["special_tokens"]["[CLS]"] |= change

    folder = with_tokenizer(copy("distilbert"), edit)
    with pytest.raises(InputError, match=r"tokenizer is faulty|tokenizer\.json can't be used"):
        read_tokenizer(folder, read_config(folder)).encode("cat")


@pytest.mark.parametrize("name", ["config.json", "tokenizer.json"])
def test_a_file_past_the_limit_is_not_parsed(copy, monkeypatch, name):
    monkeypatch.setenv("VIZ_ATTN_MAX_VOCABULARY_MB", "1")
    path = copy("gpt2") / name
    path.write_bytes(path.read_bytes().ljust(10**6 + 1))
    with pytest.raises(InputError, match=f"{name} takes 2 MB.* VIZ_ATTN_MAX_VOCABULARY_MB"):
        load_transformer(path.parent)
