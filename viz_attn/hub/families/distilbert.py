"""DistilBERT: BERT under other names, and without segments."""

from dataclasses import replace

from viz_attn.blueprint import Blueprint
from viz_attn.hub.config import Config, Family, activation, aliased, size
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
CLASSIFIER = {"pooler": "pre_classifier", "classifier": "classifier"}
FILLER = {
    "pooler": "vocab_transform",
    "head_norm": "vocab_layer_norm",
    "unembedding": "vocab_projector",
    "word_bias": "vocab_projector",
}
UNUSED = rf"{bert.UNUSED}|(pre_classifier|vocab_(transform|layer_norm|projector))\..+"


def blueprint(c: Config) -> Blueprint:
    c = aliased(c, dim="hidden_size", n_heads="num_attention_heads", n_layers="num_hidden_layers")
    as_bert = {
        "vocab_size": c.get("vocab_size"),
        "hidden_size": size(c, "dim"),
        "num_hidden_layers": size(c, "n_layers"),
        "num_attention_heads": size(c, "n_heads"),
        "intermediate_size": size(c, "hidden_dim"),
        "max_position_embeddings": c.get("max_position_embeddings"),
    }
    return replace(
        bert.blueprint(as_bert), segments=0, activation=activation(c, "activation", "gelu")
    )


TOKENIZERS = {
    "DistilBertTokenizer": replace(bert.TOKENIZERS["BertTokenizer"], defaults=bert.SPECIAL)
}
DISTILBERT = Family(
    blueprint,
    OUTER,
    "layer",
    BLOCK,
    UNUSED,
    "BertTokenizer",
    classifier=CLASSIFIER,
    pooler="relu",
    filler=FILLER,
)
