"""Llama, Mistral and Qwen2: causal, with rotary positions, RMS norms and a gated MLP."""

import math
from dataclasses import replace

import numpy as np
from tokenizers import Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers

from viz_attn.blueprint import Blueprint
from viz_attn.errors import InputError
from viz_attn.hub.config import Config, Family, TokenizerClass, activation, choice, next_word, size

OUTER = {"words": "embed_tokens", "outer_norm": "norm"}
BLOCK = {
    "attention_norm": "input_layernorm",
    "attention.q_dense": "self_attn.q_proj",
    "attention.k_dense": "self_attn.k_proj",
    "attention.v_dense": "self_attn.v_proj",
    "attention.o_dense": "self_attn.o_proj",
    "mlp_norm": "post_attention_layernorm",
    "gate": "mlp.gate_proj",
    "up": "mlp.up_proj",
    "down": "mlp.down_proj",
}
UNUSED = r"lm_head\.weight|(score|qa_outputs|v_head)\..+|.*rotary_emb\.inv_freq"
ATTENTION, MLP = tuple(f"attention.{x}_dense" for x in "qkvo"), ("gate", "up", "down")
QWEN2_WORD = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*"
    r"|\s*[\r\n]+|\s+(?!\S)|\s+"
)


def blueprint(c: Config) -> Blueprint:
    width, heads = size(c, "hidden_size"), size(c, "num_attention_heads")
    head_size = size(c, "head_dim", width // heads)
    return Blueprint(
        vocab_size=size(c, "vocab_size"),
        width=width,
        layers=size(c, "num_hidden_layers"),
        heads=heads,
        key_heads=size(c, "num_key_value_heads", heads),
        head_size=head_size,
        mlp_size=size(c, "intermediate_size"),
        positions=size(c, "max_position_embeddings", 2048),
        activation=activation(c, "hidden_act", "silu"),
        epsilon=float(c.get("rms_norm_eps", 1e-6)),
        causal=True,
        norm_first=True,
        rms_norm=True,
        gated=True,
        rotary=rotary(c, head_size),
        unbiased=(() if c.get("attention_bias") else ATTENTION)
        + (() if c.get("mlp_bias") else MLP),
        next_word=next_word(c, tied=False),
    )


def windowed(c: Config, window: bool, unbiased: tuple[str, ...]) -> Blueprint:
    """A sliding window has no effect on a text that fits in it, so no more is read."""
    plain = blueprint({"max_position_embeddings": 32_768} | c)
    reach = size(c, "sliding_window", 4096) if window and c.get("sliding_window", 1) else math.inf
    return replace(plain, positions=int(min(plain.positions, reach)), unbiased=unbiased)


def mistral(c: Config) -> Blueprint:
    return windowed(c, True, ATTENTION + MLP)


def qwen2(c: Config) -> Blueprint:
    return windowed(c, bool(c.get("use_sliding_window")), ("attention.o_dense", *MLP))


def rotary(c: Config, head_size: int) -> tuple[float, ...]:
    """The angle by which each pair of dimensions turns from one position to the next."""
    rope = {"rope_theta": c.get("rope_theta", 10_000)}
    rope |= c.get("rope_scaling") or c.get("rope_parameters") or {}
    kind = rope.get("rope_type", rope.get("type", "default"))
    choice("rope_type", kind, ["default", "dynamic", "linear", "llama3"])
    choice("partial_rotary_factor", rope.get("partial_rotary_factor", 1), [1])
    if head_size > 4096:
        raise InputError(f"Heads of {head_size:,} dimensions aren't supported.")
    theta = rope["rope_theta"]
    angles = np.array([math.pow(theta, -i / head_size) for i in range(0, head_size, 2)])
    if kind == "linear":
        angles = angles * (1 / rope["factor"])
    if kind == "llama3":  # fast pairs stay, slow pairs slow down further, and the rest blend
        longest = c.get("max_position_embeddings")
        turns = angles * size(rope | c, "original_max_position_embeddings", longest) / math.tau
        edges = [float(rope[edge]) for edge in ("low_freq_factor", "high_freq_factor")]
        angles = angles * np.interp(turns, edges, [1 / rope["factor"], 1])
    return tuple(angles.tolist())  # "dynamic" changes them only past the last position


def sentence_pieces(backend: Tokenizer, settings: Config) -> None:
    if isinstance(backend.decoder, decoders.ByteLevel):  # Llama 3's kind, under the old name
        return
    scheme = "always" if settings.get("legacy") else "first"
    scheme = "never" if settings.get("add_prefix_space") is False else scheme
    backend.normalizer, backend.model.byte_fallback = None, True
    backend.pre_tokenizer = pre_tokenizers.Metaspace(prepend_scheme=scheme, split=False)


def byte_level(backend: Tokenizer, settings: Config) -> None:
    spaced = bool(settings.get("add_prefix_space"))
    words = pre_tokenizers.Split(Regex(QWEN2_WORD), "isolated")
    letters = pre_tokenizers.ByteLevel(add_prefix_space=spaced, use_regex=False)
    backend.normalizer, backend.decoder = normalizers.NFC(), decoders.ByteLevel()
    backend.pre_tokenizer = pre_tokenizers.Sequence([words, letters])


LLAMA_ENDS = {"bos_token": "<s>", "eos_token": "</s>", "unk_token": "<unk>"}
QWEN2_ENDS = dict.fromkeys(["eos_token", "unk_token", "pad_token"], "<|endoftext|>")
TOKENIZERS = {
    "LlamaTokenizer": TokenizerClass(models.BPE, LLAMA_ENDS, sentence_pieces),
    "Qwen2Tokenizer": TokenizerClass(models.BPE, QWEN2_ENDS, byte_level),
}
LLAMA = Family(blueprint, OUTER, "layers", BLOCK, UNUSED, "TokenizersBackend")
MISTRAL = replace(LLAMA, blueprint=mistral, overrules=True)
QWEN2 = replace(LLAMA, blueprint=qwen2, tokenizer="Qwen2Tokenizer", overrules=True)
