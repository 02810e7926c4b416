"""What changes a model's result but may be missing from its files, and how to ask for it."""

import json
import string
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from textwrap import shorten
from typing import Any

import numpy as np

from viz_attn.architecture import ACTIVATIONS, COMMON
from viz_attn.errors import InputError
from viz_attn.formulas import FORMULAS
from viz_attn.graph import FORM
from viz_attn.text.keras_words import KERAS_FILTERS

Settings = dict[str, Any]

FUNCTIONS = {name: name for name in ACTIVATIONS} | {"leaky_relu": "leaky_relu, with slope 0.2"}
STRIP = "strip_punctuation"  # as `filters`: delete it, as TextVectorization does
USUAL_LENGTHS = (*range(8, 41), 45, 48, 50, 60, 64, 70, 75, 80, 100, 120, 128, 150, 200, 250, 256)
USUAL_LENGTHS += (300, 400, 500, 512, 600, 1000)


@dataclass(frozen=True)
class Setting:
    question: str
    choices: dict[Any, str]  # value → plain words; the search tries these
    evidence: str  # what kind of example text would decide it
    rare: dict[Any, str] = field(default_factory=dict)  # allowed, but not searched
    other: type | None = None  # any other value of this type is allowed too
    per_layer: bool = False  # a list gives one value for each layer

    def allows(self, value: Any) -> bool:
        if self.per_layer and isinstance(value, list):
            return bool(value) and all(not isinstance(v, list) and self.allows(v) for v in value)
        listed = any(type(value) is type(v) and value == v for v in self.choices | self.rare)
        negative = isinstance(value, int | float) and value < 0
        return listed or (type(value) is self.other and not negative)

    @property
    def allowed(self) -> str:
        if self.other is int:
            return "a whole number" + (" or None" if None in self.choices else "")
        if self.other is str:
            return "a string"
        return " or ".join(map(repr, self.choices))


SHORT = "a short text"
UNSURE = "a text that the model is unsure of"
LONG = "a text longer than the model takes"
SIDES = {"pre": "Start (Keras's default)", "post": "End"}
YES_OR_NO = {False: "No", True: "Yes"}


def activation(question: str, *usual: str, **words: str) -> Setting:
    choices = {name: (FUNCTIONS | words)[name] for name in usual}
    rare = {name: label for name, label in FUNCTIONS.items() if name not in usual}
    return Setting(question, choices, UNSURE, rare, per_layer=True)


class Questions(dict[str, Setting]):
    """Each custom layer and Lambda has one too, under a key that is made from its name."""

    def __missing__(self, key: str) -> Setting:
        return Setting(f"What does your layer {key.removeprefix(FORM)} compute?", {}, UNSURE)


FIXED = {
    "pooling": Setting(
        "What does your attention layer compute from each state h?",
        {name: str(formula) for name, formula in FORMULAS.items()},
        UNSURE,
        other=str,
    ),
    "maxlen": Setting(
        "To how many ids were texts padded or cut?",
        {length: str(length) for length in USUAL_LENGTHS} | {None: "Never padded or cut"},
        LONG,
        other=int,
    ),
    "padding": Setting("Where were short texts padded?", SIDES, SHORT),
    "truncating": Setting("Where were long texts cut?", SIDES, LONG),
    "pad_id": Setting("What id were texts padded with?", {0: "0"}, SHORT, other=int),
    "rnn_skips_padding": Setting(
        "Does the RNN skip padding (mask_zero)?",
        YES_OR_NO,
        SHORT,
        rare={"first": "Only its first layer"},
        per_layer=True,
    ),
    "attention_skips_padding": Setting("Does the attention skip padding?", YES_OR_NO, SHORT),
    "recurrent_activation": Setting(
        "What opens the RNN's gates?",
        {
            "sigmoid": "Sigmoid (Keras's default)",
            "hard_sigmoid_keras2": "Hard sigmoid of Keras 2 (default until 2019)",
            "hard_sigmoid_keras3": "Hard sigmoid of Keras 3",
        },
        UNSURE,
        per_layer=True,
    ),
    "cell_activation": activation(
        "What activation does the RNN have?", "tanh", "relu", tanh="tanh (Keras's default)"
    ),
    "dense_activation": activation("What activation do the hidden layers have?", *COMMON),
    "output_activation": Setting(
        "What turns outputs into probabilities?",
        {"softmax": "Softmax", "sigmoid": "Sigmoid"},
        UNSURE,
    ),
    "block_activation": replace(
        activation("What activation is inside the transformer block?", "relu", "gelu"),
        per_layer=False,
    ),
    "norm_epsilon": Setting(
        "What epsilon do its norms have?",
        {1e-6: "1e-6 (as on keras.io)", 1e-5: "1e-5", 1e-3: "1e-3 (Keras's default)"},
        UNSURE,
        other=float,
    ),
    "mask_passes_through": Setting(
        "Do your own layers hand on a padding mask?", {None: "No"}, SHORT, other=str
    ),
    "keras_version": Setting(
        "Which Keras saved it? They differ in masks.",
        {"3.16": "3.16 or later", "3.10": "3.10 to 3.15", "3.4": "3.4 to 3.9", "3.0": "3.0 to 3.3"},
        SHORT,
    ),
    "layer_order": Setting("In what order do these layers run?", {}, UNSURE, other=str),
    "split": Setting(
        "What is a token?",
        {"whitespace": "A word", "character": "A character"},
        "a text of several words",
        rare={
            "words_and_marks": "A word or a punctuation mark",
            "separator": "A word, as Tokenizer finds it",
            "ascii_whitespace": "A word, as TextVectorization finds it",
            "every_character": "A character, spaces too",
        },
    ),
    "lower": Setting(
        "Was text lower-cased?",
        {True: "Yes", False: "No"},
        "a text with known words in capitals",
        rare={"ascii": "Only A to Z, as TextVectorization does"},
    ),
    "filters": Setting(
        "What happened to punctuation?",
        {
            KERAS_FILTERS: "It split words, except '",
            string.punctuation: "It split words, ' too",
            STRIP: "It was deleted",
            "": "It was kept",
        },
        "a text with a hyphen, a comma and a word like wasn't",
        other=str,
    ),
    "index_offset": Setting(
        "What was added to a word's number?",
        {0: "Nothing", 1: "1", 2: "2", 3: "3, as for IMDB", 4: "4"},
        "a text of common words",
        other=int,
    ),
    "start_id": Setting("What id began every text?", {None: "None"}, SHORT, other=int),
    "oov_id": Setting(
        "What id did unknown words get?",
        {None: "None: they were dropped"},
        "a text with a made-up word",
        other=int,
    ),
    "num_words": Setting("Were rare words left out (num_words)?", {None: "No"}, "", other=int),
    "spare_rows": Setting("", YES_OR_NO, ""),
    "heads": Setting("How many heads does it have?", {}, UNSURE, other=int),
    "scaled": Setting("Are scores divided by √key size?", {True: "Yes", False: "No"}, ""),
    "causal": Setting("Does it see only the past?", YES_OR_NO, ""),
    "activation": Setting(
        "What activation do its projections have?", FUNCTIONS, "", per_layer=True
    ),
}
SETTINGS = Questions(FIXED)

BLOCK_SETTINGS = ("heads", "block_activation", "norm_epsilon")  # of a custom transformer block
GRAPH_SETTINGS = (*BLOCK_SETTINGS, "mask_passes_through", "keras_version")
LAYER_SETTINGS = ("heads", "scaled", "causal", "activation")  # of a bare multi-head layer
SPECIAL = ("spare_rows", "num_words", *LAYER_SETTINGS, *GRAPH_SETTINGS)
QUESTIONS = [key for key in SETTINGS if key not in SPECIAL]  # that any classifier may raise

TOKENIZER: Settings = {"split": "separator", "lower": True, "filters": KERAS_FILTERS}
VECTORIZER: Settings = {"split": "ascii_whitespace", "lower": "ascii", "filters": STRIP}
UNSHIFTED: Settings = {"index_offset": 0, "start_id": None}
PRESETS: dict[str, Settings] = {  # only what the name settles, so nothing about the network
    "Keras IMDB ids": TOKENIZER
    | {"split": "whitespace", "index_offset": 3, "start_id": 1, "oov_id": 2},
    "Keras Tokenizer": TOKENIZER | UNSHIFTED,
    "TextVectorization": VECTORIZER
    | UNSHIFTED
    | {"oov_id": 1, "padding": "post", "truncating": "post"},
    "Chinese characters": {"split": "character"},
}


def ask_for(reason: str, values: Mapping[str, Iterable[Any]], advice: str) -> InputError:
    """`values` narrows what a setting may be. If it is empty, all that it allows is named."""
    allowed = {k: " or ".join(map(repr, v)) or SETTINGS[k].allowed for k, v in values.items()}
    allowed = {key: shorten(text, 120, placeholder=" …") for key, text in allowed.items()}
    lines = [reason, *(f"  {key}: {text}" for key, text in allowed.items()), advice]
    return InputError("\n".join(lines))


def checked(given: Mapping[str, Any], known: Iterable[str], recorded: Settings) -> Settings:
    """The user's settings as JSON values, if each is valid and agrees with the files."""
    known, settings = list(known), {}
    for key, raw in given.items():
        if key not in known:
            close = get_close_matches(key, known, 1)
            advice = f"Did you mean {close[0]}?" if close else f"Use {', '.join(known)}."
            raise InputError(f"This kind of model has no setting {key}. {advice}")
        value = raw.tolist() if isinstance(raw, np.ndarray | np.generic) else raw
        value = settings[key] = list(value) if isinstance(value, tuple) else value
        if key in recorded and value != recorded[key]:
            raise InputError(
                f"{key} is given as {value!r}, but the files record {recorded[key]!r}. "
                "Leave it out, or use the files that belong to this model."
            )
        if key in SETTINGS and not SETTINGS[key].allows(value):
            raise InputError(f"{key} must be {SETTINGS[key].allowed}, not {str(value)[:60]!r}.")
    return settings


def in_words(key: str, value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(in_words(key, item) for item in value)
    labels = SETTINGS[key].choices | SETTINGS[key].rare
    return labels.get(value) or json.dumps(value, ensure_ascii=False)
