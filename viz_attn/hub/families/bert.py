"""BERT: every token sees every other, and a norm follows each sublayer."""

from typing import Any

from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, processors

from viz_attn.blueprint import Blueprint
from viz_attn.hub.config import Config, Family, TokenizerClass, activation, size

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
CLASSIFIER = {"pooler": "pooler.dense", "classifier": "classifier"}
FILLER = {
    "pooler": "cls.predictions.transform.dense",
    "head_norm": "cls.predictions.transform.LayerNorm",
    "unembedding": "cls.predictions.decoder",
    "word_bias": "cls.predictions",
}
UNUSED = r"(pooler|cls|lm_head|classifier|qa_outputs)\..+|embeddings\.(position|token_type)_ids"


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
        segments=size(c, "type_vocab_size", 2),
    )


def word_pieces(backend: Tokenizer, settings: Config) -> None:
    backend.model.unk_token = settings["unk_token"]
    backend.normalizer = normalizers.BertNormalizer(
        lowercase=settings.get("do_lower_case", True),
        strip_accents=settings.get("strip_accents"),
        handle_chinese_chars=settings.get("tokenize_chinese_chars", True),
    )
    backend.pre_tokenizer, backend.decoder = pre_tokenizers.BertPreTokenizer(), decoders.WordPiece()
    backend.post_processor = processors.BertProcessing(*marks(backend, settings, "sep", "cls"))


def marks(backend: Tokenizer, settings: Config, *roles: str) -> list[Any]:
    """These special tokens, each with its id."""
    names = [settings[f"{role}_token"] for role in roles]
    return [(name, backend.token_to_id(name)) for name in names]


SPECIAL = {f"{role}_token": f"[{role.upper()}]" for role in ("unk", "sep", "pad", "cls", "mask")}
SEGMENTED = {"model_input_names": ["token_type_ids"]}
TOKENIZERS = {"BertTokenizer": TokenizerClass(models.WordPiece, SPECIAL | SEGMENTED, word_pieces)}
BERT = Family(
    blueprint,
    OUTER,
    "encoder.layer",
    BLOCK,
    UNUSED,
    "BertTokenizer",
    classifier=CLASSIFIER,
    pooler="tanh",
    filler=FILLER,
)
