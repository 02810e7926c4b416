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
from transformers.models.auto.tokenization_auto import (
    TOKENIZER_MAPPING_NAMES,
    tokenizer_class_from_name,
)

from viz_attn.arrays import IntArray
from viz_attn.blueprint import Outline
from viz_attn.errors import InputError
from viz_attn.hub import tasks
from viz_attn.hub.config import Config
from viz_attn.hub.families import within_limit
from viz_attn.hub.tensors import require_files
from viz_attn.hub.tokenizer import keep_spaces, require_no_code, require_rows, vocabulary_files
from viz_attn.models.pytorch import trials
from viz_attn.models.pytorch.runner import Answering, Runner
from viz_attn.models.pytorch.tap import Tap
from viz_attn.models.pytorch.translator import LACKS, Translator
from viz_attn.models.pytorch.twin import NO_ATTENTION, Stack, rows_of, twin_of
from viz_attn.models.transformer import Transformer
from viz_attn.settings import limit
from viz_attn.text.aligned import AlignedSubwords
from viz_attn.text.tokens import TransformerSubwords, failing_as

SAFELY = {"trust_remote_code": False, "local_files_only": True}
NOT_TEXT = "This is a model for images or sound, and viz-attn reads only text."
NO_CODE = "and a model's own code is never run"
NO_LANGUAGE = (
    "This tokenizer begins an output with its language, and none is set. Set its tgt_lang, in "
    "Python or in tokenizer_config.json."
)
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
    with failing_as(f"{name} can't be run"), torch.inference_mode(False):
        subwords = subwords_of(tokenizer, model)
        special = {*tokenizer.all_special_ids, getattr(model.config, "pad_token_id", None)}
        words = [i for i in range(min(tokenizer.vocab_size, 2_000)) if i not in special]
        ids = np.resize(np.array(words[-TRIAL_TOKENS:], np.int32), TRIAL_TOKENS)
        two_stacks = "decoder_input_ids" in inspect.signature(model.forward).parameters
        make = translator if two_stacks else transformer
        return make(name, twin_of(model), tokenizer, subwords, ids)


def transformer(
    name: str, model: Any, tokenizer: Any, subwords: TransformerSubwords, ids: IntArray
) -> Transformer:
    unused = tasks.unused_head(jobs := jobs_of(model))
    stack = Stack(model.base_model if unused else model, input_ids=ids)
    outline = replace(trials.outline_of(stack), unused_head=unused)
    if "SequenceClassification" in jobs:
        outline = labelled(outline, model, tokenizer, subwords)
        outline = replace(outline, reads=trials.reader(stack, ids))
    elif stack.answers_each_token and model.get_output_embeddings() is not None:
        outline = replace(outline, next_word="unembedding")
    runner, lacks = trials.tried(stack, outline, ids)
    return Transformer(name, outline, subwords, runner, partial(Answering, runner), lacks=lacks)


def translator(
    name: str, model: Any, tokenizer: Any, subwords: TransformerSubwords, ids: IntArray
) -> Translator:
    writes, rows = model.can_generate(), rows_of(model.base_model.get_decoder())
    encoder = Stack(model.base_model.get_encoder(), input_ids=ids)
    trial = {"encoder_outputs": encoder.run(Tap({}), input_ids=ids)}
    trial["decoder_input_ids"] = ids[:3] % rows
    decoder = whole = Stack(model if writes else model.base_model, **trial)
    outline = trials.outline_of(decoder)
    positions = min(outline.positions, trials.outline_of(encoder).positions)
    outline = replace(outline, causal=False, positions=positions)
    if "SequenceClassification" in jobs_of(model):  # which reads its decoder's last token
        outline = labelled(outline, model, tokenizer, subwords)
        whole = Stack(model, **encoder.reading(np.append(ids, model.config.eos_token_id)))
    settings = model.generation_config if writes else model.config
    starts = (getattr(settings, f"{role}_token_id", None) for role in ("decoder_start", "bos"))
    if (start := next((i for i in starts if type(i) is int), None)) is None:
        raise InputError(f"{name} has no decoder_start_token_id. Set it in its generation_config.")
    targets, lacks = subwords, LACKS | {"positions": trials.NO_TABLE}
    if hasattr(tokenizer, "_switch_to_target_mode"):  # as text_target= does, but for good
        try:
            (tokenizer := copy_of(tokenizer))._switch_to_target_mode()
            tokenizer._in_target_context_manager = True
            targets = subwords_of(tokenizer, model)
        except KeyError:
            lacks["target"] = NO_LANGUAGE
    common = name, outline, subwords, (runner := Runner(whole, outline)), partial(Answering, runner)
    output: Any = {"targets": targets, "start": start, "shift": shift_of(model, decoder.rows(ids))}
    return Translator(*common, lacks=lacks, encoder=encoder, decoder=decoder, **output)


def shift_of(model: Any, labels: torch.Tensor) -> Any:
    """Its own, or that of its family's writer. None if there is none, or the config lacks an id."""
    writer = transformers.MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING.get(type(model.config), None)
    kind: Any = type(model) if model.can_generate() else writer
    try:
        (shift := partial(kind.prepare_decoder_input_ids_from_labels, model))(labels)
    except (AttributeError, TypeError, ValueError):
        return None
    return shift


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
    rows = rows_of(model)
    ids = {
        "pad": [tokenizer.pad_token_id, tokenizer.eos_token_id, 0],
        "start": [tokenizer.bos_token_id, getattr(model.config, "bos_token_id", None)],
        "mask": [tokenizer.mask_token_id],
    }
    roles = {
        role: i for role, own in ids.items() for i in own[::-1] if type(i) is int and 0 <= i < rows
    }
    segmented = "token_type_ids" in tokenizer.model_input_names
    if hasattr(tokenizer, "backend_tokenizer"):
        subwords = TransformerSubwords(tokenizer.backend_tokenizer.to_str(), roles, segmented)
        subwords.backend.encode_special_tokens = tokenizer.split_special_tokens
        keep_spaces(subwords.backend.post_processor)
    else:
        subwords = AlignedSubwords(copy_of(tokenizer), roles, segmented)
    needed = {*tokenizer.get_vocab().values()} - subwords.special_ids
    require_rows(max([*needed, *subwords.backend.encode("").ids]) + 1, rows)
    return subwords


def copy_of(tokenizer: Any) -> Any:
    """`deepcopy` would read its files again, and they may be gone."""
    twin = object.__new__(type(tokenizer))
    for name, part in vars(tokenizer).items():
        changes = isinstance(part, dict | list) or name in ("tokens_trie", "_tokenizer")
        vars(twin)[name] = copy.deepcopy(part) if changes else part
    return twin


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
            f"{NO_CODE}."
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
            raise InputError(NO_ATTENTION)
        if (most := limit("maps_heads")) < np.max(heads) * getattr(text, "num_hidden_layers", 1):
            raise InputError(f"This model is too large: it has more than {most:,} heads.")
        with torch.device("meta"):
            size = 4 * kind(copy.deepcopy(config)).num_parameters() / 1e6
    return kind, config, within_limit(size)


def own_files(saved: Config, present: list[str]) -> tuple[str, ...] | None:
    """Those that the class of its tokenizer names, unless a tokenizer.json will do for that."""
    usual = TOKENIZER_MAPPING_NAMES.get(saved["model_type"]) or "TokenizersBackend"
    name = str(saved.get("tokenizer_class") or usual)[:80]
    with failing_as(f"transformers can't make a {name}"):
        kind = tokenizer_class_from_name(name)
        named = getattr(kind, "vocab_files_names", None)  # which raises if it lacks a package
    if named is None:
        raise InputError(f"transformers doesn't know the tokenizer {name}, {NO_CODE}.")
    if not issubclass(kind, transformers.PythonBackend):
        return None
    for key, argument in inspect.signature(kind).parameters.items():
        if key in named and named[key] not in present and argument.default is argument.empty:
            raise InputError(
                f"There is no {named[key]}, which a {name} needs. Load the tokenizer in "
                "transformers, and call its save_pretrained with the model's folder."
            )
    return tuple(sorted({*named.values(), "tokenizer.json"} & {*present}))


def from_folder(folder: Path, saved: Config, name: str) -> Transformer:
    kind, config, _ = planned(saved)
    require_files(folder)
    require_no_code(folder)
    vocabulary_files([path.name for path in folder.iterdir()], saved)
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
