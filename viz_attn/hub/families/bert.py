"""BERT: every token sees every other, and a norm follows each sublayer."""

from viz_attn.blueprint import Blueprint
from viz_attn.hub.config import Config, Family, activation, size

OUTER = {
    "words": "embeddings.word_embeddings",
    "positions": "embeddings.position_embeddings",
    "segments": "embeddings.token_type_embeddings",
    "outer_norm": "embeddings.LayerNorm",
}
BLOCK = {
    "attention.q_dense": "attention.self.query",
    "attention.k_dense": "attention.self.key",
    "attention.v_dense": "attention.self.value",
    "attention.o_dense": "attention.output.dense",
    "attention_norm": "attention.output.LayerNorm",
    "up": "intermediate.dense",
    "down": "output.dense",
    "mlp_norm": "output.LayerNorm",
}


def blueprint(c: Config) -> Blueprint:
    width, heads = size(c, "hidden_size"), size(c, "num_attention_heads")
    return Blueprint(
        vocab_size=size(c, "vocab_size"),
        width=width,
        layers=size(c, "num_hidden_layers"),
        heads=heads,
        key_heads=heads,
        head_size=width // heads,
        mlp_size=size(c, "intermediate_size"),
        positions=size(c, "max_position_embeddings", 512),
        activation=activation(c, "hidden_act", "gelu"),
        epsilon=float(c.get("layer_norm_eps", 1e-12)),
        causal=bool(c.get("is_decoder")),
        norm_first=False,
        segments=True,
    )


BERT = Family(blueprint, OUTER, "encoder.layer", BLOCK)
