"""Everything in which one family of transformers differs from another, as plain data."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Blueprint:
    vocab_size: int
    width: int
    layers: int
    heads: int
    key_heads: int  # fewer than `heads` when they share keys and values
    head_size: int
    mlp_size: int
    positions: int  # the longest text that it can read
    activation: str
    epsilon: float  # of the norms
    causal: bool
    norm_first: bool  # before each sublayer and at the very end, or after each and at the start
    rms_norm: bool = False
    gated: bool = False
    scaled: bool = True
    rotary: tuple[float, ...] = ()  # angles per position; without them, a learned table
    segments: bool = False  # BERT adds a vector that stands for "first sentence"
    next_word: str | None = None  # the part that scores the next word: "words" or "unembedding"

    @property
    def megabytes(self) -> float:
        """The matrices, in float32."""
        attention = 2 * (self.heads + self.key_heads) * self.head_size
        block = attention + (3 if self.gated else 2) * self.mlp_size
        words = self.vocab_size * (2 if self.next_word == "unembedding" else 1)
        table = 0 if self.rotary else self.positions
        return 4 * self.width * (self.layers * block + words + table) / 1e6
