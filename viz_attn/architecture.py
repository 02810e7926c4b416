"""The options of a BiRNN classifier, checked here whether typed, uploaded or reopened."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from viz_attn import rules
from viz_attn.errors import InputError
from viz_attn.formulas import FORMULAS
from viz_attn.text.wording import counted

GATES = {"gru": 3, "gru_reset_before": 3, "lstm": 4}  # how many each cell has
COMMON = ("relu", "tanh", "sigmoid", "elu", "selu", "gelu", "silu", "leaky_relu", "linear")
ACTIVATIONS = (*COMMON, "softplus", "softsign", "relu6", "mish")
RULES = {
    "vocab_size": rules.whole(1),
    "embedding_dim": rules.whole(1),
    "embedding_dtype": rules.one_of("float16", "float32"),
    "units": rules.each_layer(rules.whole(1)),
    "cell": rules.each_layer(rules.one_of(*GATES)),
    "recurrent_activation": rules.each_layer(
        rules.one_of("sigmoid", "hard_sigmoid_keras2", "hard_sigmoid_keras3")
    ),
    "cell_activation": rules.each_layer(rules.one_of(*ACTIVATIONS)),
    "pooling": rules.one_of(*FORMULAS),
    "pooling_options": rules.optional(("a dict", lambda value: isinstance(value, dict))),
    "dense_size": rules.widths(rules.whole(1)),
    "dense_activation": rules.each_layer(rules.one_of(*ACTIVATIONS), least=0),
    "classes": rules.whole(1),
    "last_activation": rules.one_of("softmax", "sigmoid"),
    "maxlen": rules.optional(rules.whole(1)),
    "rnn_skips_padding": rules.each_layer(rules.FLAG),
    "attention_skips_padding": rules.FLAG,
    "dropout": rules.number("from 0, and below 1", lambda x: 0 <= x < 1),
}
CELL = ("units", "cell", "recurrent_activation", "cell_activation")  # as BiRNN takes them


@dataclass(frozen=True)
class Architecture:
    """Every option of the classifier. One that may be a list takes a value for each layer."""

    vocab_size: int = 5000
    embedding_dim: int = 100
    embedding_dtype: str = "float32"  # as stored: float16 halves a file, and is for frozen vectors
    units: int | Sequence[int] = 128  # in each direction
    cell: str | Sequence[str] = "gru"
    recurrent_activation: str | Sequence[str] = "sigmoid"
    cell_activation: str | Sequence[str] = "tanh"
    pooling: str = "context"
    pooling_options: dict[str, Any] | None = None  # the pooling layer's own arguments
    dense_size: Sequence[int] = ()
    dense_activation: str | Sequence[str] = "relu"
    classes: int = 2  # outputs: a single sigmoid stands for two classes
    last_activation: str = "softmax"
    maxlen: int | None = None
    rnn_skips_padding: bool | Sequence[bool] = True
    attention_skips_padding: bool = True
    dropout: float = 0.0

    def __post_init__(self) -> None:
        rules.check(vars(self), RULES)
        for name in (*CELL, "rnn_skips_padding", "dense_activation"):
            self.each(name)
        if self.classes == 1 and self.last_activation == "softmax":
            raise InputError("A softmax over one output is always 1. Use a sigmoid.")
        if self.sees_padding and self.maxlen is None:
            raise InputError("This model's result depends on its padding, so it needs a maxlen.")

    def each(self, name: str) -> list[Any]:
        """An option's value for each layer that takes it."""
        value, layers = getattr(self, name), self.dense_size if "dense" in name else self.units
        count = len(layers) if isinstance(layers, Sequence) else 1
        if not isinstance(value, list | tuple):
            return [value] * count
        if len(value) != count:
            raise InputError(f"{name} has {len(value)} values for {counted(count, 'layer')}.")
        return list(value)

    @property
    def sees_padding(self) -> bool:
        """Whether a text must be padded to exactly `maxlen` to get the right result."""
        return self.position_bias or self.rnn_reads_padding or not self.attention_skips_padding

    @property
    def rnn_reads_padding(self) -> bool:
        return not all(self.each("rnn_skips_padding"))

    @property
    def position_bias(self) -> bool:
        return bool((self.pooling_options or {}).get("bias"))
