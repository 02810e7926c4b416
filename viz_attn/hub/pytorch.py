"""A model from transformers, in memory or in a folder → a transformer. This loads PyTorch."""

import copy
import inspect
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers

from viz_attn.arrays import IntArray
from viz_attn.blueprint import Outline
from viz_attn.errors import InputError
from viz_attn.hub import tasks
from viz_attn.hub.config import Config
from viz_attn.hub.families import within_limit
from viz_attn.hub.foreign import NO_OFFSETS
from viz_attn.hub.tokenizer import keep_spaces
from viz_attn.models.pytorch import trials
from viz_attn.models.pytorch.runner import Answering, Runner
from viz_attn.models.pytorch.tap import Tap
from viz_attn.models.pytorch.translator import LACKS, Translator
from viz_attn.models.pytorch.twin import Stack, twin_of
from viz_attn.models.transformer import Transformer
from viz_attn.settings import limit
from viz_attn.text.tokens import TransformerSubwords, failing_as

SAFELY = {"trust_remote_code": False, "local_files_only": True}
NOT_TEXT = "This is a model for images or sound, and viz-attn reads only text."
TRIAL_TOKENS = 7


def from_memory(model: Any, tokenizer: Any, name: str = "") -> Transformer:
    if not isinstance(model, transformers.PreTrainedModel):
        raise InputError(
            f"A {type(model).__name__} is not a model from transformers. If it wraps one, give "
            "that. Otherwise give its weights to AttentionMaps.from_arrays."
        )
    require_text(type(model), model.config)
    name = name or Path(model.name_or_path).name or type(model).__name__
    if not isinstance(tokenizer, transformers.PreTrainedTokenizerBase):
        raise InputError("Give the model's tokenizer=, as transformers' AutoTokenizer loads it.")
    if not hasattr(tokenizer, "backend_tokenizer"):
        raise InputError(NO_OFFSETS)
    with failing_as(f"{name} can't be run"), torch.inference_mode(False):
        subwords = subwords_of(tokenizer, model)
        special = set(tokenizer.all_special_ids) | {getattr(model.config, "pad_token_id", None)}
        words = [i for i in range(min(tokenizer.vocab_size, 2_000)) if i not in special]
        ids = np.resize(np.array(words[-TRIAL_TOKENS:], np.int32), TRIAL_TOKENS)
        if "decoder_input_ids" in inspect.signature(model.forward).parameters:
            return translator(name, twin_of(model), tokenizer, subwords, ids)
        return transformer(name, twin_of(model), tokenizer, subwords, ids)


def transformer(
    name: str, model: Any, tokenizer: Any, subwords: TransformerSubwords, ids: IntArray
) -> Transformer:
    unused = tasks.unused_head(jobs := jobs_of(model))
    trial = {"input_ids": torch.tensor(ids[None], device=model.device).long()}
    stack = Stack(model.base_model if unused else model, **trial)
    outline = replace(trials.outline_of(stack, **trial), unused_head=unused)
    logits = stack.trial.get("logits")
    if "SequenceClassification" in jobs:
        outline = labelled(outline, model, tokenizer, subwords)
        outline = replace(outline, reads=trials.reader(stack, ids))
    elif logits is not None and logits.ndim == 3 and model.get_output_embeddings() is not None:
        outline = replace(outline, next_word="unembedding")
    runner, lacks = trials.tried(stack, outline, ids)
    return Transformer(name, outline, subwords, runner, partial(Answering, runner), lacks=lacks)


def translator(
    name: str, model: Any, tokenizer: Any, subwords: TransformerSubwords, ids: IntArray
) -> Translator:
    source, writes = torch.tensor(ids[None], device=model.device).long(), model.can_generate()
    encoder = Stack(model.base_model.get_encoder(), input_ids=source)
    trial = {"encoder_outputs": encoder.run(Tap({}), input_ids=source)}
    trial["decoder_input_ids"] = source[:, :3]
    decoder = whole = Stack(model if writes else model.base_model, **trial)
    outline, reach = (
        trials.outline_of(decoder, **trial),
        trials.outline_of(encoder, input_ids=source),
    )
    outline = replace(outline, causal=False, positions=min(outline.positions, reach.positions))
    if "SequenceClassification" in jobs_of(model):  # which reads its decoder's last token
        outline = labelled(outline, model, tokenizer, subwords)
        whole = Stack(model, **encoder.reading(np.append(ids, model.config.eos_token_id)))
    settings = model.generation_config if writes else model.config
    starts = (getattr(settings, f"{role}_token_id", None) for role in ("decoder_start", "bos"))
    if (start := next((i for i in starts if type(i) is int), None)) is None:
        raise InputError(f"{name} has no decoder_start_token_id. Set it in its generation_config.")
    targets = subwords
    if hasattr(tokenizer, "_switch_to_target_mode") and getattr(tokenizer, "tgt_lang", None):
        (tokenizer := copy.deepcopy(tokenizer))._switch_to_target_mode()  # to mark its language
        targets = subwords_of(tokenizer, model)
    runner, lacks = Runner(whole, outline), LACKS | {"positions": trials.NO_TABLE}
    parts: dict[str, Any] = {
        "encoder": encoder,
        "decoder": decoder,
        "targets": targets,
        "start": start,
    }
    return Translator(
        name, outline, subwords, runner, partial(Answering, runner), {}, lacks, **parts
    )


def jobs_of(model: Any) -> list[str]:
    return tasks.tasks_of([kind.__name__ for kind in type(model).__mro__])


def labelled(
    outline: Outline, model: Any, tokenizer: Any, subwords: TransformerSubwords
) -> Outline:
    """A classifier also cuts a text as its tokenizer does."""
    subwords.cuts_left = tokenizer.truncation_side == "left"
    subwords.longest = int(min(tokenizer.model_max_length, subwords.longest))
    pad = getattr(model.config.get_text_config(), "pad_token_id", None)
    return tasks.with_labels(outline, model.config.to_dict() | {"pad_token_id": pad})


def subwords_of(tokenizer: Any, model: Any) -> TransformerSubwords:
    """A special token beyond the embedding, which some models ship with, is refused when typed."""
    rows, backend = len(model.get_input_embeddings().weight), tokenizer.backend_tokenizer
    special = {i for i, token in backend.get_added_tokens_decoder().items() if token.special}
    added = backend.encode("").ids
    if (known := max({*backend.get_vocab().values()} - special | {*added}) + 1) > rows:
        raise InputError(
            f"The tokenizer has {known:,} tokens, but the model has {rows:,}. Use the tokenizer "
            "that was saved with this model, or call resize_token_embeddings."
        )
    ids = {
        "pad": [tokenizer.pad_token_id, tokenizer.eos_token_id, 0],
        "start": [tokenizer.bos_token_id, getattr(model.config, "bos_token_id", None)],
        "mask": [tokenizer.mask_token_id],
    }
    roles = {
        role: i for role, own in ids.items() for i in own[::-1] if type(i) is int and 0 <= i < rows
    }
    segmented = "token_type_ids" in tokenizer.model_input_names
    subwords = TransformerSubwords(backend.to_str(), roles, segmented)
    subwords.backend.encode_special_tokens = tokenizer.split_special_tokens
    keep_spaces(subwords.backend.post_processor)
    return subwords


def require_text(kind: Any, config: Any) -> None:
    """One that also takes pictures will do, if it writes text from text alone."""
    takes = {*np.atleast_1d(kind.input_modalities).tolist()}
    gives = {*np.atleast_1d(getattr(kind, "output_modalities", "text")).tolist()}
    writes = kind.can_generate() or kind.__name__.endswith("ForSequenceClassification")
    pictured = takes != {"text"} and not writes and config.sub_configs
    voiced = hasattr(config, "sampling_rate")
    if kind.main_input_name != "input_ids" or "text" not in takes & gives or pictured or voiced:
        raise InputError(NOT_TEXT)


def planned(saved: Config) -> tuple[Any, Any, float]:
    """Its class, its config and its megabytes in float32, from config.json alone."""
    if (family := saved["model_type"]) not in transformers.CONFIG_MAPPING:
        raise InputError(
            f"transformers {transformers.__version__} doesn't know the model_type {family[:80]!r}, "
            "and a model's own code is never run."
        )
    with failing_as("config.json can't be used"):
        config = transformers.CONFIG_MAPPING[family].from_dict(copy.deepcopy(saved))
        config._attn_implementation = "eager"  # never a kernel from the hub
        named = [getattr(transformers, name, None) for name in config.architectures or ()]
        kinds = [kind for kind in named if getattr(kind, "config_class", None) is type(config)]
        writer = transformers.MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING.get(type(config), None)
        base = transformers.MODEL_MAPPING.get(type(config), None)
        kind: Any = next(iter(kinds), base)
        if writer and (kind is base or not kinds):  # whose head is its table of words
            kind = writer
        require_text(kind, config)
        text = config.get_text_config(decoder=True)
        if not (heads := getattr(text, "num_attention_heads", None)):
            raise InputError("This model has no attention, so there is nothing to see.")
        if (most := limit("maps_heads")) < np.max(heads) * getattr(text, "num_hidden_layers", 1):
            raise InputError(f"This model is too large: it has more than {most:,} heads.")
        with torch.device("meta"):
            size = 4 * kind(copy.deepcopy(config)).num_parameters() / 1e6
    return kind, config, within_limit(size)


def from_folder(folder: Path, saved: Config, name: str) -> Transformer:
    kind, config, _ = planned(saved)
    with failing_as(f"transformers can't read {name}"):
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **SAFELY)
        model, report = kind.from_pretrained(
            folder,
            config=config,
            dtype=torch.float32,
            attn_implementation="eager",
            use_safetensors=True,
            output_loading_info=True,
            **SAFELY,
        )
    if missing := sorted(report["missing_keys"]):  # which transformers would fill with noise
        raise InputError(
            f"The weights have no {missing[0]}, which config.json calls for. Use the config that "
            "was saved with them."
        )
    return from_memory(model, tokenizer, name)
