"""The checkpoints as people also save them. make_checkpoints.py records what transformers makes of
each in variants.json, and make_answers.py what the task heads answer."""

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


def changed(folder, name, changes, called=None):
    """A copy of a checkpoint. A file's change is a dict to merge, a function, or None to delete."""
    folder = Path(shutil.copytree(CHECKPOINTS / name, Path(folder, called or name)))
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
    return name, {
        CONFIG: {"vocab_size": size_of(name) + 2} | (config or {}),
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
    given = {"tokenizer_class": "LlamaTokenizerFast"} | ends | settings
    return name, {"tokenizer.json": as_llama_2, SETTINGS: given}


def spaced(definition):
    return definition | {"pre_tokenizer": definition["pre_tokenizer"] | {"add_prefix_space": True}}


def with_task(name, task, shapes, **config):
    """With these tensors, of made-up numbers, in the place of its own head."""

    def tensors(found):
        kept = {k: v for k, v in found.items() if not k.startswith(("classifier.", "qa_outputs."))}
        made = {
            key: np.sin(np.arange(np.prod(shape)) ** 2 + len(key)).reshape(shape)
            for key, shape in shapes.items()
        }
        return kept | {key: value.astype(np.float16) for key, value in made.items()}

    return name, {CONFIG: {"architectures": [task]} | config, WEIGHTS: tensors}


def dense(name, outputs=8):
    return {f"{name}.weight": (outputs, 8), f"{name}.bias": (outputs,)}


def norm(name):
    return {f"{name}.weight": (8,), f"{name}.bias": (8,)}


def size_of(name):
    return json.loads((CHECKPOINTS / name / CONFIG).read_text())["vocab_size"]


def named(*labels):
    return {"id2label": dict(enumerate(labels)), "label2id": None}


CLASSIFIERS = {
    "bert": with_task(
        "bert",
        "BertForSequenceClassification",
        dense("bert.pooler.dense") | dense("classifier", 3),
        **named("yes", "maybe", "no"),
    ),
    "distilbert, one sigmoid": with_task(
        "distilbert",
        "DistilBertForSequenceClassification",
        dense("pre_classifier") | dense("classifier", 1),
        **named("spam"),
    ),
    "roberta, several labels": with_task(
        "roberta",
        "RobertaForSequenceClassification",
        dense("classifier.dense") | dense("classifier.out_proj", 3),
        problem_type="multi_label_classification",
        **named("rude", "spam", "sad"),
    ),
    "gpt2": ("gpt2-classifier", {CONFIG: {"pad_token_id": size_of("gpt2-classifier") - 1}}),
    "qwen2, a score": with_task(
        "qwen2",
        "Qwen2ForSequenceClassification",
        {"score.weight": (1, 8)},
        problem_type="regression",
        **named("stars"),
    ),
}
CLASSIFIED = [
    "The cat sat on the mat, too",
    "cat <new>",
    ("The cat sat", "the dog sat too!"),
    "the cat " * 40,
    ("cat " * 50, "the dog " * 9),
]
FILLERS = {
    "bert": with_task(
        "bert",
        "BertForMaskedLM",
        dense("cls.predictions.transform.dense")
        | norm("cls.predictions.transform.LayerNorm")
        | {"cls.predictions.bias": (size_of("bert"),)},
    ),
    "distilbert": with_task(
        "distilbert",
        "DistilBertForMaskedLM",
        dense("vocab_transform")
        | norm("vocab_layer_norm")
        | dense("vocab_projector", size_of("distilbert")),
    ),
    "xlm-roberta": ("xlm-roberta", {}),
}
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
