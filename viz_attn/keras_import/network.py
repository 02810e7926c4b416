"""What the questions and the search need of a network whose settings are still open."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from viz_attn.arrays import FloatArray
from viz_attn.errors import InputError
from viz_attn.graph import Node
from viz_attn.keras_import.settings import Settings
from viz_attn.models.protocol import Model
from viz_attn.settings import limit
from viz_attn.text.keras_words import KerasWords

MOST_WORK = 1e12  # multiplications for one example: about a minute
MOST_RESULTS = 5e7  # probabilities that are held at once

Row = tuple[int, ...]
# Rows, the settings of the RNNs, and several of all the rest → (rows, heads, classes)
Trial = Callable[[list[Row], Settings, list[Settings]], FloatArray]


class TooMuchWork(InputError):
    """The search would take minutes."""

    def __init__(self) -> None:
        super().__init__(
            "There are too many combinations to try. Say to how many ids texts were padded "
            "(maxlen), and add an example of one or two common words."
        )


class Network(ABC):
    outputs: int
    rows: int  # of its embedding
    recorded: Settings
    bypassable: Settings  # recorded too, but its owner's code may have done otherwise
    vectorizer: Node | None = None  # the TextVectorization that comes before it
    likely_length: int | None = None  # the first that examples are tried with
    extras: Sequence[str] = ()  # settings that only some networks have

    @abstractmethod
    def needed(self, known: Settings) -> list[str]:
        """Its own settings that change the result, given the others."""

    @abstractmethod
    def model(self, settings: Settings, tokenizer: KerasWords) -> Model:
        """Every setting is given."""

    @abstractmethod
    def trial(self, ids: list[int]) -> Trial:
        """For rows of only these ids, which are sorted. Settings that can't run give infinity."""

    def choices(self, key: str) -> dict[Any, str] | None:
        """A setting's likely values in plain words, where they depend on the network."""
        return None

    def minds_padding(self, known: Settings) -> bool:
        return True

    def work(self, heads: int) -> float:
        """The multiplications that a trial takes for one token."""
        return 20_000


def check_work(network: Network, rows: list[Row], bodies: int, heads: int) -> None:
    work = sum(map(len, set(rows))) * network.work(heads) * bodies
    if work > MOST_WORK or len(rows) * heads * network.outputs > MOST_RESULTS:
        raise TooMuchWork


def check_length(maxlen: int | None) -> None:
    most = limit("classifier_tokens")
    if maxlen is not None and not 0 < maxlen <= most:
        raise InputError(
            f"maxlen is {maxlen:,}, and must lie between 1 and {most:,}. "
            "VIZ_ATTN_MAX_CLASSIFIER_TOKENS raises the limit."
        )


def batches(rows: set[Row], tokens: Callable[[int], int]) -> Iterator[list[Row]]:
    """Of one length each. `tokens` says how many may run at once, at that length."""
    by_length = defaultdict(list)
    for row in rows:
        by_length[len(row)].append(row)
    for length, alike in by_length.items():
        size = max(1, tokens(length) // length)
        yield from (alike[start : start + size] for start in range(0, len(alike), size))
