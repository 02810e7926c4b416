"""Everything that can be chosen about a training run, checked before any work is done."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any, Literal

from viz_attn.errors import InputError
from viz_attn.keras_import.settings import ACTIVATIONS
from viz_attn.settings import limit
from viz_attn.text.wording import counted, joined

Rule = tuple[str, Callable[[Any], bool]]  # what a value must be, in words and as a test

NETWORK = {  # where the defaults differ from those of `Architecture`
    "vocab_size": 100_000,
    "embedding_dim": 160,
    "embedding_dtype": "float16",
    "units": 64,
    "maxlen": 400,
    "dropout": 0.2,
}


@dataclass(frozen=True)
class Options:
    """None means that the value is chosen to suit the table."""

    epochs: int | None = None
    batch_size: int | None = None
    learning_rate: float = 0.005
    adversarial: float | None = None
    validation: float | None = None
    stop_early: bool = True
    pretrained: bool = True
    drop_rare: bool = False
    seed: int = 0
    padding: Literal["pre", "post"] = "post"
    truncating: Literal["pre", "post"] = "post"
    network: dict[str, Any] = field(default_factory=NETWORK.copy)  # fields of `Architecture`

    @classmethod
    def of(cls, given: dict[str, Any]) -> "Options":
        allowed = rules()
        for name, value in given.items():
            if name not in allowed:
                raise InputError(f"There is no option {name!r}. Choose from {', '.join(allowed)}.")
            expected, holds = allowed[name]
            if not holds(value):
                raise InputError(f"{name} must be {expected}, not {value!r}.")
        own = {f.name: given[f.name] for f in fields(cls) if f.name in given}
        network = NETWORK | {name: value for name, value in given.items() if name not in own}
        layers = len(network["units"]) if isinstance(network["units"], list | tuple) else 1
        counts = dict.fromkeys(
            ["cell", "recurrent_activation", "cell_activation", "rnn_skips_padding"], layers
        )
        for name, count in (
            counts | {"dense_activation": len(given.get("dense_size", ()))}
        ).items():
            if isinstance(given.get(name), list | tuple) and len(given[name]) != count:
                raise InputError(
                    f"{name} has {len(given[name])} values for {counted(count, 'layer')}."
                )
        return cls(**own, network=network)


def rules() -> dict[str, Rule]:
    name: Rule = "a name", lambda value: isinstance(value, str)
    flag: Rule = "True or False", lambda value: isinstance(value, bool)
    side, size = one_of("pre", "post"), whole(1, 4_096)
    return {
        "epochs": optional(whole(1, 10_000)),
        "batch_size": optional(size),
        "learning_rate": number("above 0, and at most 1", lambda x: 0 < x <= 1),
        "adversarial": optional(number("from 0", lambda x: 0 <= x < math.inf)),
        "validation": optional(number("between 0 and 1", lambda x: 0 < x < 1)),
        "stop_early": flag,
        "pretrained": flag,
        "drop_rare": flag,
        "seed": whole(0, 2**64),
        "padding": side,
        "truncating": side,
        "vocab_size": whole(3, 2_000_000),
        "embedding_dim": size,
        "embedding_dtype": one_of("float16", "float32"),
        "units": each_layer(size),
        "cell": each_layer(name),
        "recurrent_activation": each_layer(name),
        "cell_activation": each_layer(one_of(*ACTIVATIONS)),
        "pooling": name,
        "pooling_options": optional(("a dict", lambda value: isinstance(value, dict))),
        "dense_size": (
            "a list of widths, such as [128, 64]",
            lambda value: isinstance(value, list | tuple) and all(map(size[1], value)),
        ),
        "dense_activation": each_layer(one_of(*ACTIVATIONS)),
        "classes": whole(1, limit("classes")),
        "last_activation": one_of("softmax", "sigmoid"),
        "maxlen": optional(whole(1, limit("classifier_tokens"))),
        "rnn_skips_padding": each_layer(flag),
        "attention_skips_padding": flag,
        "dropout": number("from 0, and below 1", lambda x: 0 <= x < 1),
    }


def number(span: str, within: Callable[[Any], bool], kind: type = Real) -> Rule:
    noun = "a whole number" if kind is Integral else "a number"
    return f"{noun} {span}", lambda x: isinstance(x, kind) and type(x) is not bool and within(x)


def whole(least: int, most: int) -> Rule:
    return number(f"from {least} to {most:,}", lambda x: least <= x <= most, Integral)


def one_of(*names: str) -> Rule:
    return joined(names, "or", len(names)), lambda value: value in names


def optional(rule: Rule) -> Rule:
    return rule[0], lambda value: value is None or rule[1](value)


def each_layer(rule: Rule) -> Rule:
    def holds(value: Any) -> bool:
        return all(map(rule[1], value if isinstance(value, list | tuple) and value else [value]))

    return f"{rule[0]}, or a list with one for each layer", holds
