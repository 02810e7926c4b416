"""GPT-2: causal, with learned positions and a norm before each sublayer."""

import numpy as np
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

from viz_attn.arrays import FloatArray
from viz_attn.blueprint import Blueprint
from viz_attn.hub.config import Config, Family, TokenizerClass, activation, aliased, next_word, size

OUTER = {"words": "wte", "positions": "wpe", "outer_norm": "ln_f"}
FUSED = ("attention.q_dense", "attention.k_dense", "attention.v_dense")  # side by side
BLOCK = dict.fromkeys(FUSED, "attn.c_attn") | {
    "attention_norm": "ln_1",
    "attention.o_dense": "attn.c_proj",
    "mlp_norm": "ln_2",
    "up": "mlp.c_fc",
    "down": "mlp.c_proj",
}
UNUSED = (
    r"lm_head\.weight|(score|classifier|qa_outputs|multiple_choice_head|v_head)\..+"
    r"|h\.\d+\.attn\.(masked_)?bias"  # the causal mask
)


def blueprint(c: Config) -> Blueprint:
    c = aliased(c, n_embd="hidden_size", n_head="num_attention_heads")
    c = aliased(c, n_layer="num_hidden_layers", n_positions="max_position_embeddings")
    width, heads = size(c, "n_embd"), size(c, "n_head")
    return Blueprint(
        vocab_size=size(c, "vocab_size"),
        width=width,
        layers=size(c, "n_layer"),
        heads=heads,
        key_heads=heads,
        head_size=width // heads,
        mlp_size=size(c, "n_inner", 4 * width),
        positions=size(c, "n_positions", 1024),
        activation=activation(c, "activation_function", "gelu_new"),
        epsilon=float(c.get("layer_norm_epsilon", 1e-5)),
        causal=True,
        norm_first=True,
        scaled=bool(c.get("scale_attn_weights", True)),
        next_word=next_word(c, tied=True),
    )


def convert(part: str, array: FloatArray) -> FloatArray:
    """The matrices in its blocks lie as Keras's do."""
    if part == "classifier":
        return array.T
    return np.array_split(array, 3, axis=-1)[FUSED.index(part)] if part in FUSED else array


def byte_level(backend: Tokenizer, settings: Config) -> None:
    backend.normalizer, backend.decoder = None, decoders.ByteLevel()
    spaced = bool(settings.get("add_prefix_space"))
    backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=spaced)


ENDS = dict.fromkeys(["bos_token", "eos_token", "unk_token"], "<|endoftext|>")
TOKENIZERS = {"GPT2Tokenizer": TokenizerClass(models.BPE, ENDS, byte_level)}
GPT2 = Family(blueprint, OUTER, "h", BLOCK, UNUSED, "GPT2Tokenizer", convert=convert)
