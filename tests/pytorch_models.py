"""Small random models of many families, made by transformers. Importing this skips without it."""

import os
import re

import pytest

if not os.environ.get("TEST_TORCH"):  # which ./run --torch test sets, so that these can't skip
    pytest.importorskip("torch", reason="needs PyTorch: ./run --torch test")
    pytest.importorskip("transformers", reason="needs transformers: ./run --torch test")

import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers, processors

TEXT = "the old man sold his car , and the young man sold his house"
TARGET = "der alte mann verkaufte sein auto"
WORDS = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", *sorted({*f"{TEXT} {TARGET}".split()})]
SIZES = {
    "vocab_size": len(WORDS) + 2,
    "hidden_size": 16,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "max_position_embeddings": 40,
    "intermediate_size": 24,
    "bos_token_id": 0,
    "pad_token_id": 1,
    "eos_token_id": 2,
}
SHARED = {"num_key_value_heads": 2, "head_dim": 8}
WINDOW = {"sliding_window": 4, "layer_types": ["sliding_attention", "full_attention"]}
WRITERS = {
    "qwen3": SHARED,
    "gemma2": SHARED | WINDOW,
    "gemma3_text": SHARED | WINDOW,
    "mistral": SHARED | {"sliding_window": 4},
    "gpt_neox": {"rotary_pct": 0.5},
    "gpt_neo": {"attention_types": [[["global", "local"], 1]], "window_size": 4},
    "opt": {"ffn_dim": 24, "word_embed_proj_dim": 16},
    "bloom": {},
    "xglm": {"ffn_dim": 24},
    "falcon": {},
    "mixtral": SHARED | {"num_local_experts": 7},
    "gpt_oss": SHARED | WINDOW | {"num_local_experts": 4, "num_experts_per_tok": 2},
    "lfm2": {"num_key_value_heads": 2, "layer_types": ["conv", "full_attention"]},
}
READERS = {
    "modernbert": {"local_attention": 4, "cls_token_id": 0, "sep_token_id": 2},
    "deberta-v2": {"relative_attention": True, "pos_att_type": ["p2c", "c2p"]},
    "mpnet": {},
    "electra": {"embedding_size": 8},
    "albert": {"embedding_size": 8},
}
BART = {"decoder_layers": 3, "decoder_attention_heads": 2, "decoder_start_token_id": 2}
BART |= {"encoder_ffn_dim": 24, "decoder_ffn_dim": 24}
TRANSLATORS = {
    "t5": {
        "d_kv": 8,
        "d_ff": 24,
        "num_layers": 2,
        "num_decoder_layers": 1,
        "decoder_start_token_id": 1,
    },
    "bart": BART,
    "marian": BART,
}
FAMILIES = WRITERS | READERS | TRANSLATORS


def tokenizer(template="<s> $A </s>"):
    backend = Tokenizer(models.WordLevel({word: i for i, word in enumerate(WORDS)}, "<unk>"))
    backend.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    pair = f"{template} $B:1" + " </s>:1" * template.endswith("</s>")
    backend.post_processor = processors.TemplateProcessing(
        template, pair, [("<s>", 0), ("</s>", 2)]
    )
    roles = zip(("bos", "pad", "eos", "unk", "mask"), WORDS, strict=False)
    named = {f"{role}_token": word for role, word in roles}
    return transformers.TokenizersBackend(tokenizer_object=backend, **named)


def made(family, task=None, **changes):
    """A model in eager evaluation, with weights large enough for every mistake to show."""
    usual = "CausalLM" if family in WRITERS else "MaskedLM" if family in READERS else "Seq2SeqLM"
    if family == "deberta-v2":
        changes = {"pooler_hidden_size": 16} | changes
    config = transformers.AutoConfig.for_model(family, **SIZES | FAMILIES.get(family, {}) | changes)
    torch.manual_seed(0)
    auto = getattr(transformers, f"AutoModelFor{task or usual}")
    model = auto.from_config(config, attn_implementation="eager").eval()
    with torch.no_grad():
        for name, parameter in model.named_parameters():
            parameter.normal_(float(bool(re.search("norm.*weight|ln.*weight", name, re.I))), 0.3)
    return model, tokenizer("<s> $A" if family in WRITERS else "<s> $A </s>")


def saved(folder, family, task=None, **changes):
    model, words = made(family, task, **changes)
    model.save_pretrained(folder)
    words.save_pretrained(folder)
    return folder


def library(model, words, text=TEXT, **more):
    """The library's own outputs."""
    with torch.no_grad():
        return model(**words(text, return_tensors="pt"), output_attentions=True, **more)


def stacked(attentions):
    return torch.cat([*attentions]).float().numpy()
