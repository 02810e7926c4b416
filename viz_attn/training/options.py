"""Everything that can be chosen about a training run, checked before any work is done."""

import math
from dataclasses import dataclass, field, fields
from typing import Any, Literal

from viz_attn.architecture import RULES, Architecture
from viz_attn.rules import FLAG, Rule, check, each_layer, number, one_of, optional, whole, widths
from viz_attn.settings import limit

NETWORK: dict[str, Any] = {  # where the defaults differ from those of `Architecture`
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
        check(given, rules())
        own = {f.name: given[f.name] for f in fields(cls) if f.name in given}
        network = NETWORK | {name: value for name, value in given.items() if name not in own}
        trial: dict[str, Any] = {**network, "classes": 2}  # the labels will say how many
        Architecture(**trial)
        return cls(**own, network=network)


def rules() -> dict[str, Rule]:
    """The network's, with sizes that can be trained, and those of the run."""
    side, size = one_of("pre", "post"), whole(1, 4_096)
    return RULES | {
        "epochs": optional(whole(1, 10_000)),
        "batch_size": optional(size),
        "learning_rate": number("above 0, and at most 1", lambda x: 0 < x <= 1),
        "adversarial": optional(number("from 0", lambda x: 0 <= x < math.inf)),
        "validation": optional(number("between 0 and 1", lambda x: 0 < x < 1)),
        "stop_early": FLAG,
        "pretrained": FLAG,
        "drop_rare": FLAG,
        "seed": whole(0, 2**64),
        "padding": side,
        "truncating": side,
        "vocab_size": whole(3, 2_000_000),
        "embedding_dim": size,
        "units": each_layer(size),
        "dense_size": widths(size),
        "classes": whole(1, limit("classes")),
        "maxlen": optional(whole(1, limit("classifier_tokens"))),
    }
