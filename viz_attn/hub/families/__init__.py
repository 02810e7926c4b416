"""The families that we compute, a file each. What we would compute wrongly is refused by name."""

import json

from viz_attn.blueprint import Blueprint
from viz_attn.errors import InputError
from viz_attn.hub.config import Config, Family, TokenizerClass, choice
from viz_attn.hub.families import bert, distilbert, gpt2, llama, roberta
from viz_attn.hub.tasks import with_task
from viz_attn.settings import limit
from viz_attn.text.wording import megabytes

FAMILIES = {  # by model_type
    "gpt2": gpt2.GPT2,
    "bert": bert.BERT,
    "distilbert": distilbert.DISTILBERT,
    "roberta": roberta.ROBERTA,
    "xlm-roberta": roberta.XLM_ROBERTA,
    "camembert": roberta.XLM_ROBERTA,
    "llama": llama.LLAMA,
    "mistral": llama.MISTRAL,
    "qwen2": llama.QWEN2,
}
AS_SAVED = TokenizerClass(object, {}, lambda backend, settings: None)  # tokenizer.json is all of it
TOKENIZERS = dict.fromkeys(["TokenizersBackend", "PreTrainedTokenizer"], AS_SAVED) | {
    name: kind
    for family in (gpt2, bert, distilbert, roberta, llama)
    for name, kind in family.TOKENIZERS.items()
}
ONLY = {  # options that change the mathematics, with the one value that we compute
    "auto_map": {},  # the model brings its own code
    "partial_rotary_factor": 1,
    "position_embedding_type": "absolute",
    "pruned_heads": {},
    "quantization_config": {},
    "rope_interleaved": False,
    "scale_attn_by_inverse_layer_idx": False,
    "transformers_weights": "model.safetensors",
    "use_bidirectional_attention": False,
}


def family_of(config: Config) -> Family:
    return FAMILIES[choice("model_type", config.get("model_type"), FAMILIES)]


def tokenizer_of(config: Config) -> str:
    """The name of the class that transformers would take."""
    family, named = family_of(config), config.get("tokenizer_class")
    return str(named if named and not family.overrules else family.tokenizer).removesuffix("Fast")


def blueprint_of(config: Config) -> Blueprint:
    family = family_of(config)
    require(config, ONLY)
    try:
        blueprint = with_task(family.blueprint(config), family, config)
    except InputError:
        raise
    except KeyError as error:
        raise InputError(f"config.json lacks {error}. Save the model again.") from error
    except (ArithmeticError, AttributeError, TypeError, ValueError) as error:
        raise InputError(f"config.json holds a value of the wrong kind: {error}.") from error
    require(config, {"is_causal": blueprint.causal})
    odd = blueprint.rotary and blueprint.head_size % 2
    if odd or blueprint.heads % blueprint.key_heads or not blueprint.head_size:
        raise InputError("The numbers and sizes of heads in config.json don't fit together.")
    if not 0 < blueprint.epsilon < 1:
        raise InputError(f"config.json needs an epsilon between 0 and 1, not {blueprint.epsilon}.")
    if not all(0 < angle < 1_000 for angle in blueprint.rotary):
        raise InputError("The rope_theta and its scaling in config.json give no usable angles.")
    return affordable(blueprint)


def require(config: Config, values: Config) -> None:
    for option, value in values.items():
        if config.get(option) not in (None, value):
            found = json.dumps(config[option])[:80]
            raise InputError(f"config.json sets {option} to {found}, which isn't supported.")


def affordable(blueprint: Blueprint) -> Blueprint:
    within_limit(blueprint.megabytes)
    return blueprint


def within_limit(mb: float) -> float:
    if mb > (most := limit("transformers_mb")):
        raise InputError(
            f"This model needs {megabytes(mb)} of memory, and the limit is {most:,} MB. "
            "Choose a smaller one, or raise VIZ_ATTN_MAX_TRANSFORMERS_MB."
        )
    return mb
