"""The checkpoints as people also save them. make_checkpoints.py records what transformers makes of
each, in variants.json."""

import json
import shutil
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

CHECKPOINTS = Path(__file__).parent / "checkpoints"
CONFIG, SETTINGS, WEIGHTS = "config.json", "tokenizer_config.json", "model.safetensors"
TEXTS = [
    "The Café's  cat,  12 ﬁ",
    " the cat <e1>sat<e2> <new> on",
    "cat <mask> the[MASK] <s>on",
    ("The cat", "sat on"),
]


def changed(folder, name, changes):
    """A copy of a checkpoint. A file's change is a dict to merge, a function, or None to delete."""
    folder = Path(shutil.copytree(CHECKPOINTS / name, Path(folder, name)))
    for file, change in changes.items():
        path = folder / file
        if change is None:
            path.unlink()
        elif file == WEIGHTS:
            save_file(change(load_file(path)), path)
        else:
            old = json.loads(path.read_text("utf-8")) if path.exists() else {}
            path.write_text(json.dumps(change(old) if callable(change) else old | change))
    return folder


def with_head(make):
    return lambda found: found | {"lm_head.weight": make(found["transformer.wte.weight"])}


def head_alone(found):
    return {key.replace("transformer.wte", "lm_head"): value for key, value in found.items()}


def with_rows(name, key, config=None, **files):
    """Room for two more tokens."""
    size = json.loads((CHECKPOINTS / name / CONFIG).read_text())["vocab_size"]
    return name, {
        CONFIG: {"vocab_size": size + 2} | (config or {}),
        WEIGHTS: lambda found: found | {key: np.concatenate([found[key], -found[key][5:7]])},
    } | {f"{file}.json": change for file, change in files.items()}


def as_llama_2(definition):
    spaces = {"type": "Replace", "pattern": {"String": " "}, "content": "▁"}
    steps = [{"type": "Prepend", "prepend": "▁"}, spaces]
    model = json.loads(json.dumps(definition["model"], ensure_ascii=False).replace("Ġ", "▁"))
    return definition | {
        "normalizer": {"type": "Sequence", "normalizers": steps},
        "pre_tokenizer": None,
        "decoder": {"type": "Fuse"},
        "model": model,
    }


def llama_2(name, **settings):
    ends = dict.fromkeys(["bos_token", "eos_token", "unk_token"], "<|endoftext|>")
    named = {"tokenizer_class": "LlamaTokenizerFast"} | ends | settings
    return name, {"tokenizer.json": as_llama_2, SETTINGS: named}


def spaced(definition):
    return definition | {"pre_tokenizer": definition["pre_tokenizer"] | {"add_prefix_space": True}}


BERT_WORDS, MARKS = "bert.embeddings.word_embeddings.weight", ["<e1>", "<e2>"]
OLD_GPT2 = "gpt2-classifier"
VARIANTS = {
    "an lm_head of its own": ("gpt2", {WEIGHTS: with_head(lambda words: words[::-1].copy())}),
    "an lm_head that is a copy": ("gpt2", {WEIGHTS: with_head(np.copy)}),
    "tied words saved as lm_head": ("gpt2", {WEIGHTS: head_alone}),
    "GPT-2's heads under BERT's name": ("gpt2", {CONFIG: {"num_attention_heads": 4}}),
    "DistilBERT's heads under BERT's name": ("distilbert", {CONFIG: {"num_attention_heads": 4}}),
    "llama3's length at the top": ("llama", {CONFIG: {"original_max_position_embeddings": 16}}),
    "another padding id": ("roberta", {CONFIG: {"pad_token_id": 3}}),
    "a padding token of its own": ("gpt2", {SETTINGS: {"pad_token": "<new>"}}),
    "add_bos_token": (OLD_GPT2, {SETTINGS: {"add_bos_token": True}}),
    "add_eos_token": (OLD_GPT2, {SETTINGS: {"add_eos_token": True, "eos_token": "<new>"}}),
    "add_bos_token beside a tokenizer.json": ("gpt2", {SETTINGS: {"add_bos_token": True}}),
    "add_prefix_space": ("roberta", {SETTINGS: {"add_prefix_space": True}}),
    "a prefix space that its class drops": ("gpt2", {"tokenizer.json": spaced}),
    "a prefix space as saved": (
        "gpt2",
        {
            "tokenizer.json": spaced,
            SETTINGS: {"tokenizer_class": "PreTrainedTokenizerFast", "eos_token": "<new>"},
        },
    ),
    "lower case by default": (
        "distilbert",
        {
            SETTINGS: None,
            "tokenizer.json": lambda t: t | {"normalizer": t["normalizer"] | {"lowercase": False}},
        },
    ),
    "special tokens as text": ("bert", {SETTINGS: {"split_special_tokens": True}}),
    "other special tokens": ("bert", {SETTINGS: {"cls_token": "[MASK]", "unk_token": "[PAD]"}}),
    "additional_special_tokens": with_rows(
        "bert", BERT_WORDS, tokenizer_config={"additional_special_tokens": MARKS}
    ),
    "extra_special_tokens": with_rows(
        "gpt2", "transformer.wte.weight", tokenizer_config={"extra_special_tokens": MARKS}
    ),
    "special_tokens_map.json": with_rows(
        "bert",
        BERT_WORDS,
        special_tokens_map={
            "additional_special_tokens": ["<e2>"],
            "mask_token": {"content": "<e1>", "lstrip": True},
        },
    ),
    "a tokenizer that gives no types": (
        "bert",
        {CONFIG: {"tokenizer_class": "DistilBertTokenizer"}},
    ),
    "tokenizer_class in config.json": (
        "roberta",
        {CONFIG: {"tokenizer_class": "GPT2Tokenizer"}, SETTINGS: {"pad_token": "<pad>"}},
    ),
    "Qwen2 whatever is named": ("qwen2", {SETTINGS: {"tokenizer_class": "LlamaTokenizer"}}),
    "Llama 2": llama_2("llama"),
    "Llama 2 as it first was": llama_2("llama", legacy=True),
    "Llama 2 with no space in front": llama_2("llama", add_prefix_space=False),
    "Mistral as saved": llama_2("mistral"),
}
