"""A model's tokenizer files, new or old → the tokenizer that transformers would build."""

from pathlib import Path
from typing import Any

from tokenizers import (
    AddedToken,
    Tokenizer,
    decoders,
    models,
    normalizers,
    pre_tokenizers,
    processors,
)
from tokenizers.implementations import BertWordPieceTokenizer

from viz_attn.errors import InputError
from viz_attn.hub.config import read_json, small
from viz_attn.text.tokens import Subwords, failing_as

VOCABULARIES = (("tokenizer.json",), ("vocab.txt",), ("vocab.json", "merges.txt"))  # best first
SETTINGS = ("tokenizer_config.json", "added_tokens.json")
OLD_CLASSES = ("Bert", "DistilBert", "GPT2", "Roberta")  # those that the old files describe fully
BERT_OPTIONS = {
    "do_lower_case": "lowercase",
    "strip_accents": "strip_accents",
    "tokenize_chinese_chars": "handle_chinese_chars",
}


def vocabulary_files(present: list[str]) -> tuple[str, ...]:
    for files in VOCABULARIES:
        if set(files) <= set(present):
            return files
    raise InputError(
        "There is no tokenizer.json, vocab.txt, or vocab.json with merges.txt. Load the "
        "tokenizer in transformers, and call its save_pretrained with the model's folder."
    )


def read_tokenizer(folder: Path, family: str, vocab_size: int) -> Subwords:
    files = vocabulary_files([path.name for path in folder.iterdir()])
    paths = [small(folder / name) for name in files]
    settings, added = (read_json(folder / n) if (folder / n).exists() else {} for n in SETTINGS)
    with failing_as(f"{' with '.join(files)} can't be used"):
        if files == ("tokenizer.json",):
            backend = Tokenizer.from_str(paths[0].read_text("utf-8-sig"))
        else:
            backend = from_old_files(paths, family, settings)
        # Before anything calls `to_str`, which counts up to the highest id.
        if (known := max(backend.get_vocab(False).values()) + 1) > vocab_size:
            raise InputError(
                f"The tokenizer has {known:,} tokens, but the model has {vocab_size:,}. "
                "Use the tokenizer that was saved with this model."
            )
        if files != ("tokenizer.json",):
            add_tokens(backend, settings, added)
        apply_settings(backend, settings)
        tokenizer = Subwords(backend.to_str())
    tokenizer.backend.encode_special_tokens = False  # people type [MASK] on purpose
    return tokenizer


def apply_settings(backend: Tokenizer, settings: dict[str, Any]) -> None:
    if isinstance(backend.normalizer, normalizers.BertNormalizer):
        for theirs in BERT_OPTIONS.keys() & settings.keys():
            setattr(backend.normalizer, BERT_OPTIONS[theirs], settings[theirs])
    if isinstance(backend.pre_tokenizer, pre_tokenizers.ByteLevel):
        backend.pre_tokenizer.add_prefix_space |= bool(settings.get("add_prefix_space"))
    if hasattr(backend.post_processor, "trim_offsets"):
        backend.post_processor.trim_offsets = False  # or a token of spaces would have no span


def from_old_files(paths: list[Path], family: str, settings: dict[str, Any]) -> Tokenizer:
    kind = settings.get("tokenizer_class") or "Bert"
    if kind.removesuffix("Fast").removesuffix("Tokenizer") not in OLD_CLASSES:
        raise ValueError(f"{kind} is supported only through a tokenizer.json.")
    if len(paths) == 1:
        words = paths[0].read_text("utf-8-sig").removesuffix("\n").split("\n")
        return Tokenizer.from_str(
            BertWordPieceTokenizer({word: i for i, word in enumerate(words)}).to_str()
        )
    backend = Tokenizer(models.BPE.from_file(*map(str, paths)))
    backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    backend.decoder = decoders.ByteLevel()
    known = backend.get_vocab()
    special = ["<|endoftext|>"]
    if family == "roberta":
        end, start = ((name, known[name]) for name in ("</s>", "<s>"))
        backend.post_processor = processors.RobertaProcessing(end, start, add_prefix_space=False)
        special = ["<s>", "</s>", "<pad>", "<unk>", "<mask>"]
    backend.add_special_tokens(
        [AddedToken(name, lstrip=name == "<mask>") for name in special if name in known]
    )
    return backend


def add_tokens(backend: Tokenizer, settings: dict[str, Any], added: dict[str, int]) -> None:
    """Tokens that fine-tuning put after the vocabulary. Added in order, they regain their ids."""
    tokens = {i: {"content": name} for name, i in added.items()}
    tokens |= {int(i): token for i, token in settings.get("added_tokens_decoder", {}).items()}
    backend.add_tokens([AddedToken(**tokens[i]) for i in sorted(tokens)])
