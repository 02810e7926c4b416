"""RoBERTa, XLM-RoBERTa and CamemBERT: BERT, with positions that start after the padding id."""

from dataclasses import replace

from viz_attn.blueprint import Blueprint
from viz_attn.hub.config import Config, size
from viz_attn.hub.families import bert


def blueprint(c: Config) -> Blueprint:
    usable = size(c, "max_position_embeddings", 512) - c.get("pad_token_id", 1) - 1
    return bert.blueprint(c | {"max_position_embeddings": usable})


ROBERTA = replace(bert.BERT, blueprint=blueprint)
