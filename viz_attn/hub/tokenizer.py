"""A model's tokenizer files, new or old → the tokenizer that transformers would build."""

from pathlib import Path
from typing import Any

from tokenizers import AddedToken, Tokenizer, models, processors

from viz_attn.errors import InputError
from viz_attn.hub.config import Config, read_json, small
from viz_attn.hub.families import AS_SAVED, TOKENIZERS, tokenizer_of
from viz_attn.hub.foreign import is_foreign, pytorch
from viz_attn.text.tokens import TransformerSubwords, failing_as

VOCABULARIES = (("tokenizer.json",), ("vocab.txt",), ("vocab.json", "merges.txt"))  # best first
SETTINGS = ("tokenizer_config.json", "special_tokens_map.json", "added_tokens.json")
ROLES = [f"{role}_token" for role in ("bos", "eos", "unk", "sep", "pad", "cls", "mask")]
FLAGS = ("content", "single_word", "lstrip", "rstrip", "normalized", "special")


def vocabulary_files(present: list[str], config: Config) -> tuple[str, ...]:
    """Of those present, the ones to read. transformers can also convert SentencePiece's model."""
    if is_foreign(config) and (own := pytorch(config).own_files(config, present)) is not None:
        return own
    pieces = [(name,) for name in present if name.endswith(".model") and is_foreign(config)]
    for files in (*VOCABULARIES, *pieces):
        if set(files) <= set(present):
            return files
    raise InputError(
        "There is no tokenizer.json, vocab.txt, or vocab.json with merges.txt. Load the "
        "tokenizer in transformers, and call its save_pretrained with the model's folder."
    )


def read_tokenizer(folder: Path, config: Config) -> TransformerSubwords:
    """`config` is from `read_config`, has been checked, and is not foreign."""
    require_no_code(folder)
    files = vocabulary_files([path.name for path in folder.iterdir()], config)
    paths = [folder / name for name in SETTINGS]
    given, special, added = (read_json(path) if path.exists() else {} for path in paths)
    old = files != VOCABULARIES[0]
    with failing_as(f"{' with '.join(files)} can't be used"):
        kind = TOKENIZERS[name := tokenizer_of(config)]
        backend = read_vocabulary([small(folder / file) for file in files])
        if not isinstance(backend.model, kind.model) or (old and kind is AS_SAVED):
            raise ValueError(f"a {name} doesn't read it. Save the tokenizer again.")
        # Before anything calls `to_str`, which counts up to the highest id.
        require_rows(max(backend.get_vocab(False).values()) + 1, config["vocab_size"])
        if "added_tokens_decoder" in given:  # which took the place of the two older files
            special, added = {}, {}
        settings = kind.defaults | given | special
        add_tokens(backend, settings, added)
        settings |= {role: token(settings[role]).content for role in ROLES if settings.get(role)}
        if old:
            add_ends(backend, settings)
        kind.assemble(backend, settings)
        keep_spaces(backend.post_processor)
        segmented = "token_type_ids" in settings.get("model_input_names", ())
        roles = role_ids(backend, settings, config)
        tokenizer = TransformerSubwords(backend.to_str(), roles, segmented)
        tokenizer.backend.encode_special_tokens = bool(settings.get("split_special_tokens"))
        if any(a.endswith("SequenceClassification") for a in config.get("architectures") or ()):
            side = settings.get("truncation_side") or (backend.truncation or {}).get("direction")
            tokenizer.cuts_left = side == "left"
            tokenizer.longest = int(settings.get("model_max_length") or tokenizer.longest)
    return tokenizer


def require_rows(known: int, rows: int) -> None:
    if known > rows:
        raise InputError(
            f"The tokenizer has {known:,} tokens, but the model has {rows:,}. "
            "Use the tokenizer that was saved with this model."
        )


def require_no_code(folder: Path) -> None:
    if (path := folder / SETTINGS[0]).exists() and read_json(path).get("auto_map"):
        raise InputError(
            f"{path.name} sets auto_map, and a tokenizer's own code is never run. If its "
            'tokenizer.json does all the same, set "tokenizer_class" to "TokenizersBackend" there, '
            "and leave out the auto_map."
        )


def read_vocabulary(paths: list[Path]) -> Tokenizer:
    if len(paths) == 2:
        return Tokenizer(models.BPE.from_file(*map(str, paths)))
    text = paths[0].read_text("utf-8-sig")
    if paths[0].suffix == ".json":
        return Tokenizer.from_str(text)
    words = text.removesuffix("\n").split("\n")
    return Tokenizer(models.WordPiece({word.rstrip(): i for i, word in enumerate(words)}))


def token(saved: str | Config) -> AddedToken:
    fields = {"content": saved} if isinstance(saved, str) else saved
    flags: Config = {"special": True} | {flag: fields[flag] for flag in FLAGS if flag in fields}
    return AddedToken(**flags)


def add_tokens(backend: Tokenizer, settings: Config, added: dict[str, int]) -> None:
    """Those that are read whole. Added in order, the ones after the vocabulary regain their ids."""
    named = [settings.get(key) for key in [*ROLES, *(k for k in settings if k.endswith("_token"))]]
    extra = settings.get("extra_special_tokens") or settings.get("additional_special_tokens") or []
    listed = [*named, *(extra.values() if isinstance(extra, dict) else extra)]
    special = [token(saved) for saved in listed if saved and isinstance(saved, str | dict)]
    names = {each.content for each in special}
    numbered = {i: AddedToken(name, special=name in names) for name, i in added.items()}
    numbered |= backend.get_added_tokens_decoder()
    numbered |= {int(i): token(t) for i, t in settings.get("added_tokens_decoder", {}).items()}
    tokens: dict[str, AddedToken] = {}
    for each in [*(numbered[i] for i in sorted(numbered)), *special]:
        tokens.setdefault(each.content, each)
    backend.add_tokens(list(tokens.values()))


def add_ends(backend: Tokenizer, settings: Config) -> None:
    """What a tokenizer.json would have recorded."""
    start, end = (
        [settings[role]] if settings.get(f"add_{role}") and settings.get(role) else []
        for role in ("bos_token", "eos_token")
    )
    first, second = ([*start, text, *end] for text in ("$A", "$B"))
    marks = [(name, backend.token_to_id(name)) for name in {*start, *end}]
    backend.post_processor = processors.TemplateProcessing(first, first + second, marks)


def keep_spaces(step: Any) -> None:
    """Or a token of spaces would have no span."""
    steps: Any = step if isinstance(step, processors.Sequence) else [step]
    for each in steps:
        if hasattr(each, "trim_offsets"):
            each.trim_offsets = False


def role_ids(backend: Tokenizer, settings: Config, config: Config) -> dict[str, int]:
    def ids(*roles: str) -> list[int]:
        named = [(settings.get(f"{role}_token") or "", f"{role}_token_id") for role in roles]
        found = [i for name, key in named for i in (backend.token_to_id(name), config.get(key))]
        return [i for i in found if type(i) is int and i in range(config["vocab_size"])]

    # A language model often has no padding token, and is given its end token.
    found = {"pad": [*ids("pad", "eos"), 0], "start": ids("bos"), "mask": ids("mask")}
    return {role: candidates[0] for role, candidates in found.items() if candidates}
