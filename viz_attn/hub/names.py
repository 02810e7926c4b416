"""The models that we suggest, and what counts as a Hugging Face id."""

import re
from pathlib import Path

SST2 = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
T5 = "google-t5/t5-small"
SUGGESTED_MB = {  # known sizes, so that offering a download needs no request
    "distilbert/distilgpt2": 354,
    "openai-community/gpt2": 549,
    SST2: 268,
    "distilbert/distilbert-base-uncased": 268,
    "sentence-transformers/all-MiniLM-L6-v2": 91,
    "google-bert/bert-base-chinese": 412,
    "FacebookAI/roberta-base": 500,
    "HuggingFaceTB/SmolLM2-135M-Instruct": 271,
    T5: 245,
}
HUB_ID = re.compile(r"(\w[\w.-]{0,95}/)?\w[\w.-]{0,95}", re.ASCII)
FILE = re.compile(r"\.(h5|hdf5|keras|zip|json|txt|ckpt|index|pb|safetensors|bin|pkl|pickle)$")


def is_id(name: str) -> bool:
    """owner/model, unless it looks like a misspelt path."""
    owner, _, model = name.partition("/")
    shaped = bool(model and HUB_ID.fullmatch(name))
    return shaped and not FILE.search(model) and not Path(owner).is_dir()


def full_name(name: str) -> str:
    """A suggested model's id, from its name in any case and without its owner, or else the name."""
    spellings = {form.lower(): id for id in SUGGESTED_MB for form in (id, id.partition("/")[2])}
    return spellings.get(name.lower(), name)
