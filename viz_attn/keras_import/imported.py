"""A user's classifier as far as its files tell, and what is left to ask."""

import re
from dataclasses import dataclass
from typing import Any

from viz_attn.errors import InputError
from viz_attn.explain.classifier import Classifier
from viz_attn.files.contents import Contents, blame
from viz_attn.keras_import import words
from viz_attn.keras_import.blocks import Block
from viz_attn.keras_import.building import architecture_of, network
from viz_attn.keras_import.graph import main_path
from viz_attn.keras_import.records import first_length, read_records
from viz_attn.keras_import.settings import (
    LAYER_SETTINGS,
    PRESETS,
    SETTINGS,
    Settings,
    ask_for,
    checked,
)
from viz_attn.keras_import.structure import Structure, recognise
from viz_attn.models.birnn import BiRNNModel

OPTIONAL = ("class_names", "spare_rows", "num_words")
QUESTIONS = [key for key in SETTINGS if key not in (*OPTIONAL, *LAYER_SETTINGS)]
OPEN_ENDED = ("maxlen", "filters", "index_offset", "start_id", "oov_id")


@dataclass(frozen=True, eq=False)
class ImportedClassifier:
    contents: Contents
    orders: dict[str, Structure]  # one, unless the files leave the order of some layers open
    words: words.Words
    recorded: Settings
    bypassable: Settings  # recorded too, but the owner's code may have done otherwise

    @classmethod
    def of(cls, contents: Contents) -> "ImportedClassifier":
        found = recognise(contents)
        with blame(f"The config of {contents.source}"):
            structures, records = zip(*(read_records(contents, s) for s in found), strict=True)
            vocabulary = words.read_words(contents, found[0].embedding.shapes[0][0])
            recorded = vocabulary.recorded | records[0]
            length = None if "maxlen" in recorded else first_length(contents)
        checked(records[0] | {"maxlen": recorded.get("maxlen")}, QUESTIONS, {})
        columns = zip(*(structure.blocks for structure in structures), strict=True)
        moved = [i for i, column in enumerate(columns) if len({b.name for b in column}) > 1]
        orders = {order_name([s.blocks[i] for i in moved]): s for s in structures}
        loose = [*vocabulary.recorded] if vocabulary.bypassable else []
        if not main_path(contents.config):  # its layers are called by the owner's code
            fixed = ["pooling", "maxlen" if found[0].positions else ""]
            loose += [key for key in records[0] if key not in fixed]
        bypassable = {key: recorded.pop(key) for key in loose}
        return cls(
            contents,
            orders,
            vocabulary,
            recorded,
            bypassable | ({"maxlen": length} if length else {}),
        )

    @property
    def structure(self) -> Structure:
        return next(iter(self.orders.values()))

    @property
    def outputs(self) -> int:
        return self.structure.denses[-1].outputs

    def known(self, given: Settings) -> Settings:
        """What the user gave, checked, together with what the files record."""
        # Keras's tools cut text in ways that have their own names here. The plain name fits too.
        plain = {"separator": "whitespace", "ascii_whitespace": "whitespace", "ascii": True}
        files = self.bypassable | self.recorded
        same = self.words.separator == " " and given.get("filters") in (None, files.get("filters"))
        for key in ("split", "lower"):
            if same and key in given and given[key] == plain.get(files.get(key, ""), ...):
                given = given | {key: files[key]}
        settings = checked(given, [*QUESTIONS, *OPTIONAL], self.recorded)
        for key in ("layer_order", "pooling"):
            if key in (known := settings | self.recorded) and known[key] not in self.choices(key):
                raise InputError(
                    f"For these tensors, {key} must be one of {list(self.choices(key))}."
                )
        if (
            settings.get("split", files.get("split")) != files.get("split")
            and self.words.bypassable
        ):
            files.pop("filters", None)  # a Tokenizer filters only what it cuts itself
        return files | settings

    def needed(self, known: Settings) -> list[str]:
        """The settings that change the result, given the others."""
        whole = known.get("maxlen", 0) is None
        unpadded = whole and known.get("oov_id") != 0
        blind = known.get("rnn_skips_padding") is True and known.get("attention_skips_padding")
        moot = {
            "padding": whole or (blind and not self.structure.positions),
            "truncating": whole,
            "pad_id": whole or len(self.choices("pad_id")) == 1,
            "rnn_skips_padding": unpadded,
            "attention_skips_padding": unpadded,
            "dense_activation": len(self.structure.denses) == 1,
            "layer_order": len(self.orders) == 1,
        }
        return [key for key in QUESTIONS if not moot.get(key)]

    def missing(self, given: Settings) -> list[str]:
        """Those that neither the files nor the user gave."""
        known = self.known(given)
        return [key for key in self.needed(known) if key not in known]

    def filled(self, known: Settings) -> Settings:
        """With some value for each setting that makes no difference."""
        return (
            {key: next(iter(self.choices(key))) for key in QUESTIONS}
            | {"padding": "post", "truncating": "post"}
            | known
        )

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
        if key == "pooling":
            return {name: usual[name] for name in self.structure.formulas}
        if key == "layer_order":
            return {order: order for order in self.orders}
        if key == "output_activation" and self.outputs == 1:
            return {"sigmoid": usual["sigmoid"]}
        if key == "rnn_skips_padding" and len(self.structure.rnns) > 1:
            return usual | SETTINGS[key].rare
        return usual

    def preset(self, name: str) -> Settings:
        """A preset's values for what the files neither record nor refute."""
        if not isinstance(name, str) or name not in PRESETS:
            raise InputError(f"There is no preset {name!r}. Choose from {', '.join(PRESETS)}.")
        values = {
            k: v for k, v in PRESETS[name].items() if not self.words.refutes(k, PRESETS[name])
        }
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
        self.check_reproducible(settings)
        names = class_names(settings.get("class_names"), max(2, self.outputs))
        structure = self.orders[settings["layer_order"]]
        sides = settings["padding"], settings["truncating"]
        built = network(structure, architecture_of(structure, settings))
        model = BiRNNModel(built, self.words.tokenizer(settings), *sides)
        return Classifier(model, names, unchecked=True)

    def check_reproducible(self, settings: Settings) -> None:
        rows = self.words.rows
        for key in ("index_offset", "start_id", "oov_id"):
            if (settings[key] or 0) >= rows:
                raise InputError(f"{key} is {settings[key]}, but the embedding has {rows:,} rows.")
        if settings["pad_id"]:
            raise InputError(
                "Only a model whose texts were padded with id 0 can be reproduced here."
            )
        standalone = re.fullmatch(r"2\.[0-3]\.\d+", self.contents.keras_version)
        if (
            standalone
            and settings["maxlen"]
            and settings["rnn_skips_padding"]
            and not settings["attention_skips_padding"]
        ):
            raise InputError(
                f"In Keras {standalone[0]}, an RNN repeats its last output over padding that it "
                "skips. If the attention reads that, the model can't be reproduced here. Check "
                "whether your attention layer uses its mask."
            )


def order_name(blocks: list[Block]) -> str:
    labels = [block.layer.label for block in blocks]
    distinct = len(set(labels) - {""}) == len(blocks) and blocks and blocks[0].kind == "dense"
    return ", ".join(labels if distinct else (block.name for block in blocks))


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
