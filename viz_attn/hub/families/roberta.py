"""RoBERTa, XLM-RoBERTa and CamemBERT: BERT, with positions that start after the padding id."""

from dataclasses import replace
from typing import Any

from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, processors

from viz_attn.blueprint import Blueprint
from viz_attn.errors import InputError
from viz_attn.hub.config import Config, TokenizerClass, size
from viz_attn.hub.families import bert, gpt2

CLASSIFIER = {"pooler": "classifier.dense", "classifier": "classifier.out_proj"}
FILLER = {
    "pooler": "lm_head.dense",
    "head_norm": "lm_head.layer_norm",
    "unembedding": "lm_head.decoder",
    "word_bias": "lm_head",
}


def blueprint(c: Config) -> Blueprint:
    rows, pad = size(c, "max_position_embeddings", 512), c.get("pad_token_id", 1)
    if type(pad) is not int or pad not in range(rows - 1):
        raise InputError(f"config.json needs a pad_token_id below its {rows:,} positions.")
    return replace(bert.blueprint(c), positions=rows - pad - 1, uncounted_id=pad)


def byte_level(backend: Tokenizer, settings: Config) -> None:
    gpt2.byte_level(backend, settings)
    ends = bert.marks(backend, settings, "sep", "cls")
    backend.post_processor = processors.RobertaProcessing(*ends)


def sentence_pieces(backend: Tokenizer, settings: Config) -> None:
    found = backend.normalizer
    steps: Any = found if isinstance(found, normalizers.Sequence) else [found]
    backend.normalizer = next((s for s in steps if isinstance(s, normalizers.Precompiled)), None)
    scheme = "always" if settings.get("add_prefix_space", True) else "never"
    backend.pre_tokenizer = pre_tokenizers.Sequence(
        [pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Metaspace(prepend_scheme=scheme)]
    )
    backend.decoder = decoders.Metaspace(prepend_scheme=scheme)
    ends = bert.marks(backend, settings, "eos", "bos")
    backend.post_processor = processors.RobertaProcessing(*ends)


SPECIAL = {"bos_token": "<s>", "cls_token": "<s>", "eos_token": "</s>", "sep_token": "</s>"}
SPECIAL |= {f"{role}_token": f"<{role}>" for role in ("unk", "pad", "mask")}
UNIGRAM = TokenizerClass(models.Unigram, SPECIAL, sentence_pieces)
TOKENIZERS = {
    "RobertaTokenizer": TokenizerClass(models.BPE, SPECIAL, byte_level),
    "XLMRobertaTokenizer": UNIGRAM,
    "CamembertTokenizer": UNIGRAM,
}
ROBERTA = replace(
    bert.BERT,
    blueprint=blueprint,
    tokenizer="RobertaTokenizer",
    classifier=CLASSIFIER,
    filler=FILLER,
    fills_with="gelu",
)
XLM_ROBERTA = replace(ROBERTA, tokenizer="XLMRobertaTokenizer")
