"""A user's network, run on candidate ids under candidate settings."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from viz_attn.architecture import Architecture
from viz_attn.arrays import FloatArray
from viz_attn.errors import InputError
from viz_attn.keras_import.building import architecture_of, network
from viz_attn.keras_import.imported import ImportedClassifier
from viz_attn.keras_import.settings import Settings
from viz_attn.models.output import Sigmoids, Softmax

if TYPE_CHECKING:
    from viz_attn.nn.setting_trials import AdjustableNetwork

MOST_WORK = 1e12  # multiplications for one example: about a minute
MOST_RESULTS = 5e7  # probabilities that are held at once
BATCH_NUMBERS = 2**21  # in the widest RNN's output, which bounds the memory of one run

Row = tuple[int, ...]


class TooMuchWork(InputError):
    """The search would take minutes."""


@dataclass(frozen=True, eq=False)
class Trial:
    imported: ImportedClassifier
    ids: list[int]  # sorted; only these rows of the embedding are copied
    networks: dict[str, "AdjustableNetwork"] = field(default_factory=dict)  # by order of layers

    def check_work(self, rows: list[Row], bodies: int, heads: int) -> None:
        size = 20_000 + sum(w.size for rnn in self.imported.structure.rnns for w in rnn.weights)
        results = len(rows) * heads * self.imported.outputs
        if sum(map(len, set(rows))) * size * bodies > MOST_WORK or results > MOST_RESULTS:
            raise TooMuchWork(
                "There are too many combinations to try. Say to how many ids texts were padded "
                "(maxlen), and add an example of one or two common words."
            )

    def model(self, order: str, architecture: Architecture) -> "AdjustableNetwork":
        from viz_attn.nn.setting_trials import AdjustableNetwork

        if order not in self.networks:
            structure = self.imported.orders[order]
            table = structure.embedding.arrays[0][self.ids]
            self.networks[order] = AdjustableNetwork(network(structure, architecture, table))
        return self.networks[order]

    def probabilities(self, rows: list[Row], body: Settings, heads: list[Settings]) -> FloatArray:
        """(rows, heads, classes). `body` settles the RNNs, and each head all that follows them."""
        structure = self.imported.orders[body["layer_order"]]
        length = {"maxlen": structure.positions or 2}  # without a bias, any length runs
        variants = [architecture_of(structure, body | head | length) for head in heads]
        model = self.model(body["layer_order"], variants[0])
        poolings = [(variant.pooling, variant.attention_skips_padding) for variant in variants]
        pooled: dict[tuple[str, bool], list[FloatArray]] = {pooling: [] for pooling in poolings}
        places: dict[Row, int] = {}
        for batch in batches(set(rows), BATCH_NUMBERS // max(b.outputs for b in structure.rnns)):
            places |= {row: place for place, row in enumerate(batch, len(places))}
            ids = np.searchsorted(self.ids, batch)
            h = model.states(ids, variants[0])
            for pooling, parts in pooled.items():
                parts.append(model.pool(h, ids, *pooling))
        vectors, columns = {key: np.concatenate(parts) for key, parts in pooled.items()}, []
        for pooling, variant in zip(poolings, variants, strict=True):
            logits = model.logits(vectors[pooling], variant.each("dense_activation"))
            output = Softmax(()) if variant.last_activation == "softmax" else Sigmoids(())
            with np.errstate(all="ignore"):  # a wrong activation may overflow
                columns.append(np.nan_to_num(output.probabilities(logits), nan=np.inf))
        return np.stack(columns, 1)[[places[row] for row in rows]]


def batches(rows: set[Row], tokens: int) -> Iterator[list[Row]]:
    by_length = defaultdict(list)
    for row in rows:
        by_length[len(row)].append(row)
    for length, alike in by_length.items():
        size = max(1, tokens // length)
        yield from (alike[start : start + size] for start in range(0, len(alike), size))
