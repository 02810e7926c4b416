"""Everything in which one family of transformers differs from another, as plain data."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Outline:
    """What must be known of a transformer, whoever computes it."""

    vocab_size: int
    width: int
    layers: int
    heads: int
    head_size: int
    positions: int  # the longest text that it can read
    causal: bool
    rotary: tuple[float, ...] = ()  # angles per position; without them, a learned table
    uncounted_id: int | None = None  # RoBERTa's padding: its position is its id, and others' follow
    segments: int = 0  # BERT adds a vector for "first text" or "second text"
    notes: tuple[str, ...] = ()  # for the caption of its maps
    # The task head:
    next_word: str | None = None  # what scores the next or a masked word: "words" or "unembedding"
    labels: tuple[str, ...] = ()  # a classifier's outputs
    last_activation: str = "softmax"  # of those: or "sigmoid", or "linear" for scores
    reads: str = "last"  # the token whose vector it reads: or "first", or "every"
    trailing_id: int | None = None  # the last token is the last that is not this
    unused_head: str = ""  # what a head does that we don't compute

    @property
    def fills_masks(self) -> bool:
        return self.next_word is not None and not self.causal

    @property
    def first_position(self) -> int:
        """The row of the learned table that the first token gets."""
        return 0 if self.uncounted_id is None else self.uncounted_id + 1


@dataclass(frozen=True, kw_only=True)
class Blueprint(Outline):
    """All that our own network needs to compute it."""

    key_heads: int  # fewer than `heads` when they share keys and values
    mlp_size: int
    activation: str
    epsilon: float  # of the norms
    norm_first: bool  # before each sublayer and at the very end, or after each and at the start
    rms_norm: bool = False
    gated: bool = False
    scaled: bool = True
    unbiased: tuple[str, ...] = ()  # the parts of a block that have no bias
    pooler: str | None = None  # the activation of a dense layer that begins the task head

    @property
    def block_parameters(self) -> int:
        """In the matrices of all the blocks."""
        attention = 2 * (self.heads + self.key_heads) * self.head_size
        return self.layers * self.width * (attention + (3 if self.gated else 2) * self.mlp_size)

    @property
    def megabytes(self) -> float:
        """The matrices, in float32."""
        words = self.vocab_size * (2 if self.next_word == "unembedding" else 1)
        table = 0 if self.rotary else self.first_position + self.positions + self.segments
        return 4 * (self.block_parameters + self.width * (words + table)) / 1e6
