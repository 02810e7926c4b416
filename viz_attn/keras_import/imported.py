"""A user's classifier as far as its files tell, and what is left to ask."""

import re
from dataclasses import dataclass
from typing import Any

from viz_attn.errors import InputError
from viz_attn.explain.classifier import Classifier
from viz_attn.files.contents import Contents, blame
from viz_attn.keras_import import words
from viz_attn.keras_import.finding import find_network
from viz_attn.keras_import.network import Network
from viz_attn.keras_import.settings import PRESETS, QUESTIONS, SETTINGS, Settings, ask_for, checked
from viz_attn.keras_import.words import Words

OPTIONAL = ("class_names", "spare_rows", "num_words")
TEXT = ("maxlen", "padding", "truncating", "pad_id", *words.KEYS)  # every network has these
OPEN_ENDED = ("maxlen", "filters", "index_offset", "start_id", "oov_id")
FREE = ("norm_epsilon", "block_activation")  # of a network's extras: more fit than it suggests


@dataclass(frozen=True, eq=False)
class ImportedClassifier:
    contents: Contents
    network: Network
    words: Words
    recorded: Settings
    bypassable: Settings  # recorded too, but the owner's code may have done otherwise

    @classmethod
    def of(cls, contents: Contents) -> "ImportedClassifier":
        network = find_network(contents, {})
        with blame(f"The config of {contents.source}"):
            own = words.read_words(contents, network.rows, network.vectorizer)
        return cls.with_words(contents, network, own)

    @classmethod
    def with_words(cls, contents: Contents, network: Network, own: Words) -> "ImportedClassifier":
        checked(network.recorded | network.bypassable, [*QUESTIONS, *network.extras], {})
        loose, firm = (own.recorded, {}) if own.bypassable else ({}, own.recorded)
        return cls(contents, network, own, firm | network.recorded, loose | network.bypassable)

    @property
    def outputs(self) -> int:
        return self.network.outputs

    @property
    def keys(self) -> list[str]:
        """Every setting that it may have, the network's first."""
        return list(dict.fromkeys([*self.network.extras, *QUESTIONS]))

    def known(self, given: Settings) -> Settings:
        """What the user gave, checked, together with what the files record."""
        # Keras's tools cut text in ways that have their own names here. The plain name fits too.
        plain = {"separator": "whitespace", "ascii_whitespace": "whitespace", "ascii": True}
        files = self.bypassable | self.recorded
        same = self.words.separator == " " and given.get("filters") in (None, files.get("filters"))
        for key in ("split", "lower"):
            if same and key in given and given[key] == plain.get(files.get(key, ""), ...):
                given = given | {key: files[key]}
        settings = checked(given, [*self.keys, *OPTIONAL], self.recorded)
        for key, value in (settings | self.recorded).items():
            closed = key in ("layer_order", "pooling", *self.network.extras) and key not in FREE
            if closed and value not in (allowed := list(self.choices(key))):
                raise InputError(f"For these tensors, {key} must be one of {allowed}.")
        if self.words.bypassable and (files | settings).get("split") != files.get("split"):
            files.pop("filters", None)  # a Tokenizer filters only what it cuts itself
        return files | settings

    def needed(self, known: Settings) -> list[str]:
        """The settings that change the result, given the others."""
        whole = known.get("maxlen", 0) is None
        unpadded = whole and known.get("oov_id") != 0
        masks = ("rnn_skips_padding", "attention_skips_padding", "mask_passes_through")
        moot = dict.fromkeys(masks, unpadded) | {
            "padding": whole or not self.network.minds_padding(known),
            "truncating": whole,
            "pad_id": whole or len(self.choices("pad_id")) == 1,
        }
        wanted = {*TEXT, *self.network.needed(known)}
        return [key for key in self.keys if key in wanted and not moot.get(key)]

    def missing(self, given: Settings) -> list[str]:
        """Those that neither the files nor the user gave."""
        known = self.known(given)
        return [key for key in self.needed(known) if key not in known]

    def filled(self, known: Settings) -> Settings:
        """With some value for each setting that makes no difference."""
        firsts = {key: next(iter(self.choices(key)), "") for key in self.keys}
        return firsts | {"padding": "post", "truncating": "post"} | known

    def choices(self, key: str) -> dict[Any, str]:
        """The likely values of a setting for this model, each in plain words."""
        usual = SETTINGS[key].choices
        if key in ("start_id", "oov_id"):
            ids = {*self.words.free_ids(0), *self.words.free_ids(3), 1, self.words.rows - 1}
            names = self.words.special
            return usual | {i: f"{i} {names.get(i, '')}".strip() for i in sorted(ids)}
        if key == "pad_id":
            pads = {n: t for n, t in self.words.special.items() if n and "pad" in t.lower()}
            return usual | {n: f"{n} {token}" for n, token in pads.items()}
        if key == "split" and " " in self.words.numbers:
            return usual | {"every_character": SETTINGS[key].rare["every_character"]}
        if key == "output_activation" and self.outputs == 1:
            return {"sigmoid": usual["sigmoid"]}
        return self.network.choices(key) or usual

    def preset(self, name: str) -> Settings:
        """A preset's values for what the files neither record nor refute."""
        if not isinstance(name, str) or name not in PRESETS:
            raise InputError(f"There is no preset {name!r}. Choose from {', '.join(PRESETS)}.")
        usual = PRESETS[name]
        values = {key: usual[key] for key in usual if not self.words.refutes(key, usual)}
        if values.get("index_offset") == 0 and self.words.unknown is not None:
            values.setdefault("oov_id", self.words.unknown)
        return {key: values[key] for key in self.missing({}) if key in values}

    def check_vocabulary(self, given: Settings) -> None:
        known = self.known(given)
        doubt = self.words.spare_rows(known.get("index_offset", 0), self.contents.source)
        if doubt and not known.get("spare_rows"):
            raise InputError(
                f"{doubt} If the embedding was just made too large, set spare_rows to true."
            )

    def build(self, given: Settings) -> Classifier:
        self.check_vocabulary(given)
        if missing := self.missing(given):
            raise ask_for(
                "The files don't record these settings, and each changes the result:",
                {key: () if key in OPEN_ENDED else self.choices(key) for key in missing},
                "Give them, or examples: texts with the probabilities that your model gave.",
            )
        settings = self.filled(self.known(given))
        for key in ("index_offset", "start_id", "oov_id"):
            if (settings[key] or 0) >= (rows := self.words.rows):
                raise InputError(f"{key} is {settings[key]}, but the embedding has {rows:,} rows.")
        if settings["pad_id"]:
            raise InputError(
                "Only a model whose texts were padded with id 0 can be reproduced here."
            )
        names = class_names(settings.get("class_names"), max(2, self.outputs))
        model = self.network.model(settings, self.words.tokenizer(settings))
        return Classifier(model, names, unchecked=bool(self.missing({}) or self.bypassable))


def class_names(given: Any, count: int) -> tuple[str, ...]:
    if given is None:
        return tuple(map(str, range(count)))
    parts = re.split("[,，、]", given) if isinstance(given, str) else given
    if isinstance(given, str) and len(parts) == 1:
        parts = re.split("[;；/|]" if re.search("[;；/|]", given) else r"\s+", given.strip())
    names = tuple(str(name).strip() for name in parts) if isinstance(parts, list | tuple) else ()
    if len(names) != count or len(set(names) - {""}) != count:
        raise InputError(
            f"The classes need {count} different names, one for each probability, "
            f"not {str(given)[:100]}."
        )
    return names
