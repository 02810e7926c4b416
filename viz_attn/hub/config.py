"""config.json → a blueprint. An option that we would compute wrongly is refused by its name."""

import json
import math
from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from viz_attn.blueprint import Blueprint
from viz_attn.errors import InputError
from viz_attn.settings import limit
from viz_attn.text.wording import megabytes

Config = dict[str, Any]

ACTIVATIONS = {
    **dict.fromkeys(["gelu", "gelu_python"], "gelu"),
    **dict.fromkeys(["gelu_new", "gelu_fast", "gelu_pytorch_tanh"], "gelu_tanh"),
    **dict.fromkeys(["silu", "swish"], "silu"),
    "relu": "relu",
}
ONLY = {  # options that change the mathematics, with the one value that we compute
    "auto_map": {},  # the model brings its own code
    "is_causal": True,
    "partial_rotary_factor": 1,
    "position_embedding_type": "absolute",
    "pruned_heads": {},
    "quantization_config": {},
    "rope_interleaved": False,
    "scale_attn_by_inverse_layer_idx": False,
    "use_bidirectional_attention": False,
}
LANGUAGE_MODELS = ("LMHeadModel", "DoubleHeadsModel", "ForCausalLM", "GPT2Model")


def small(path: Path) -> Path:
    """The path, if its file may be parsed whole."""
    if path.is_file() and (mb := path.stat().st_size / 1e6) > (most := limit("vocabulary_mb")):
        raise InputError(
            f"{path.name} takes {megabytes(mb)}, and the limit is {most:,} MB. "
            "If it is the right file, raise VIZ_ATTN_MAX_VOCABULARY_MB."
        )
    return path


def read_json(path: Path) -> dict[str, Any]:
    small(path)
    try:
        found = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"{path.name} is missing or damaged. Save the model again.") from error
    if not isinstance(found, dict):
        raise InputError(f"{path.name} must hold one JSON object. Save the model again.")
    return found


def family_of(config: Config) -> str:
    return FAMILIES[choice("model_type", config.get("model_type"), FAMILIES)]


def blueprint_of(config: Config) -> Blueprint:
    read = READERS[family_of(config)]
    for option, value in ONLY.items():
        if config.get(option) not in (None, value):
            found = json.dumps(config[option])[:80]
            raise InputError(f"config.json sets {option} to {found}, which isn't supported.")
    try:
        blueprint = read(config)
    except InputError:
        raise
    except KeyError as error:
        raise InputError(f"config.json lacks {error}. Save the model again.") from error
    except (ArithmeticError, AttributeError, TypeError, ValueError) as error:
        raise InputError(f"config.json holds a value of the wrong kind: {error}.") from error
    odd = blueprint.rotary and blueprint.head_size % 2
    if odd or blueprint.heads % blueprint.key_heads or not blueprint.head_size:
        raise InputError("The numbers and sizes of heads in config.json don't fit together.")
    if not 0 < blueprint.epsilon < 1:
        raise InputError(f"config.json needs an epsilon between 0 and 1, not {blueprint.epsilon}.")
    if not all(0 < angle < 1_000 for angle in blueprint.rotary):
        raise InputError("The rope_theta and its scaling in config.json give no usable angles.")
    if (mb := blueprint.megabytes) > (most := limit("transformers_mb")):
        raise InputError(
            f"This model needs {megabytes(mb)} of memory, and the limit is {most:,} MB. "
            "Choose a smaller one, or raise VIZ_ATTN_MAX_TRANSFORMERS_MB."
        )
    return blueprint


def gpt2(c: Config) -> Blueprint:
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


def bert(c: Config) -> Blueprint:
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


def distilbert(c: Config) -> Blueprint:
    as_bert = {
        "vocab_size": c.get("vocab_size"),
        "hidden_size": size(c, "dim"),
        "num_hidden_layers": size(c, "n_layers"),
        "num_attention_heads": size(c, "n_heads"),
        "intermediate_size": size(c, "hidden_dim"),
        "max_position_embeddings": c.get("max_position_embeddings"),
    }
    return replace(bert(as_bert), segments=False, activation=activation(c, "activation", "gelu"))


def roberta(c: Config) -> Blueprint:
    """Its first position is the row after the padding id's."""
    usable = size(c, "max_position_embeddings", 512) - c.get("pad_token_id", 1) - 1
    return bert(c | {"max_position_embeddings": usable})


def llama(c: Config) -> Blueprint:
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


def next_word(c: Config, tied: bool) -> str | None:
    """A model that was fine-tuned for another task no longer guesses words."""
    if not all(name.endswith(LANGUAGE_MODELS) for name in c.get("architectures") or []):
        return None
    return "words" if c.get("tie_word_embeddings", tied) else "unembedding"


def size(c: Config, option: str, default: int | None = None) -> int:
    value = default if c.get(option) is None else c[option]
    if type(value) is not int or not 0 < value < 2**31:
        raise InputError(f"config.json needs a positive whole number for {option}, not {value!r}.")
    return value


def activation(c: Config, option: str, default: str) -> str:
    return ACTIVATIONS[choice(option, c.get(option, default), ACTIVATIONS)]


def choice(option: str, value: Any, supported: Collection[Any]) -> Any:
    if value not in list(supported):
        names = ", ".join(map(str, supported))
        raise InputError(f"The {option} {value!r} isn't supported. These are: {names}.")
    return value


READERS: dict[str, Callable[[Config], Blueprint]] = {
    read.__name__: read for read in (gpt2, bert, distilbert, roberta, llama)
}
FAMILIES = {name: name for name in READERS} | {
    "xlm-roberta": "roberta",
    "camembert": "roberta",
    "mistral": "llama",
    "qwen2": "llama",
}
