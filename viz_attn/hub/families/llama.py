"""Llama, Mistral and Qwen2: causal, with rotary positions, RMS norms and a gated MLP."""

import math

import numpy as np

from viz_attn.blueprint import Blueprint
from viz_attn.errors import InputError
from viz_attn.hub.config import Config, Family, activation, choice, next_word, size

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


def blueprint(c: Config) -> Blueprint:
    width, heads = size(c, "hidden_size"), size(c, "num_attention_heads")
    head_size = size(c, "head_dim", width // heads)
    positions = size(c, "max_position_embeddings", 2048)
    if c.get("use_sliding_window", c["model_type"] == "mistral"):
        positions = min(positions, size(c, "sliding_window", positions))  # where it has no effect
    return Blueprint(
        vocab_size=size(c, "vocab_size"),
        width=width,
        layers=size(c, "num_hidden_layers"),
        heads=heads,
        key_heads=size(c, "num_key_value_heads", heads),
        head_size=head_size,
        mlp_size=size(c, "intermediate_size"),
        positions=positions,
        activation=activation(c, "hidden_act", "silu"),
        epsilon=float(c.get("rms_norm_eps", 1e-6)),
        causal=True,
        norm_first=True,
        rms_norm=True,
        gated=True,
        rotary=rotary(c, head_size),
        next_word=next_word(c, tied=False),
    )


def rotary(c: Config, head_size: int) -> tuple[float, ...]:
    """The angle by which each pair of dimensions turns from one position to the next."""
    rope = {"rope_theta": c.get("rope_theta", 10_000)}
    rope |= c.get("rope_scaling") or c.get("rope_parameters") or {}
    kind = rope.get("rope_type", rope.get("type", "default"))
    choice("rope_type", kind, ["default", "dynamic", "linear", "llama3"])
    choice("partial_rotary_factor", rope.get("partial_rotary_factor", 1), [1])
    if head_size > 4096:
        raise InputError(f"Heads of {head_size:,} dimensions aren't supported.")
    angles = np.array(
        [math.pow(rope["rope_theta"], -i / head_size) for i in range(0, head_size, 2)]
    )
    if kind == "linear":
        angles = angles * (1 / rope["factor"])
    if kind == "llama3":  # fast pairs stay, slow pairs slow down further, and the rest blend
        turns = angles * size(rope, "original_max_position_embeddings") / math.tau
        edges = [float(rope[edge]) for edge in ("low_freq_factor", "high_freq_factor")]
        angles = angles * np.interp(turns, edges, [1 / rope["factor"], 1])
    return tuple(angles.tolist())  # "dynamic" changes them only past the last position


LLAMA = Family(blueprint, OUTER, "layers", BLOCK)
