"""DistilBERT: BERT under other names, and without segments."""

from dataclasses import replace

from viz_attn.blueprint import Blueprint
from viz_attn.hub.config import Config, Family, activation, size
from viz_attn.hub.families import bert

OUTER = {part: name for part, name in bert.OUTER.items() if part != "segments"}
BLOCK = {
    "attention.q_dense": "attention.q_lin",
    "attention.k_dense": "attention.k_lin",
    "attention.v_dense": "attention.v_lin",
    "attention.o_dense": "attention.out_lin",
    "attention_norm": "sa_layer_norm",
    "up": "ffn.lin1",
    "down": "ffn.lin2",
    "mlp_norm": "output_layer_norm",
}


def blueprint(c: Config) -> Blueprint:
    as_bert = {
        "vocab_size": c.get("vocab_size"),
        "hidden_size": size(c, "dim"),
        "num_hidden_layers": size(c, "n_layers"),
        "num_attention_heads": size(c, "n_heads"),
        "intermediate_size": size(c, "hidden_dim"),
        "max_position_embeddings": c.get("max_position_embeddings"),
    }
    return replace(
        bert.blueprint(as_bert), segments=False, activation=activation(c, "activation", "gelu")
    )


DISTILBERT = Family(blueprint, OUTER, "layer", BLOCK)
