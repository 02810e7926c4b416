"""A user's network, run on candidate ids under candidate settings."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from viz_attn.arrays import FloatArray
from viz_attn.errors import InputError
from viz_attn.keras_import.building import network, options
from viz_attn.keras_import.found_model import Draft
from viz_attn.keras_import.settings import Settings
from viz_attn.models.output import Sigmoids, Softmax

if TYPE_CHECKING:
    from viz_attn.nn.setting_trials import Rewired

MOST_WORK = 1e12  # multiplications for one example: about a minute
BATCH_NUMBERS = 2**21  # in the widest RNN's output, which bounds the memory of one run

Row = tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Trial:
    draft: Draft
    ids: list[int]  # sorted; only these rows of the embedding are copied
    bodies: list[Settings]  # the candidates, up to the pooled vector
    heads: list[Settings]  # and after it
    networks: dict[str, Any] = field(default_factory=dict)  # by order of layers
    models: dict[str, "Rewired"] = field(default_factory=dict)  # by body

    def check_work(self, rows: set[Row], bodies: int) -> None:
        size = 20_000 + sum(w.size for rnn in self.draft.structure.rnns for w in rnn.weights)
        if sum(map(len, rows)) * size * bodies > MOST_WORK:
            raise InputError(
                "There are too many combinations to try. Say to how many ids texts were padded "
                "(maxlen), and add an example of one or two common words."
            )

    def model(self, body: Settings) -> "Rewired":
        from viz_attn.nn.setting_trials import Rewired

        order, settings = body["layer_order"], body | self.heads[0]
        structure = self.draft.orders[order]
        if order not in self.networks:
            table = structure.embedding.arrays[0][self.ids]
            length = {"maxlen": structure.positions or 2}  # without a bias, any length runs
            self.networks[order] = network(structure, settings | length, table)
        if (key := repr(body)) not in self.models:
            self.models[key] = Rewired(self.networks[order], options(structure, settings))
        return self.models[key]

    def probabilities(self, rows: list[Row], body: Settings) -> FloatArray:
        """(rows, heads, classes)"""
        model, structure = self.model(body), self.draft.structure
        pooled: dict[Row, FloatArray] = {}
        for batch in batches(set(rows), BATCH_NUMBERS // max(b.outputs for b in structure.rnns)):
            pooled.update(zip(batch, model.pool(np.searchsorted(self.ids, batch)), strict=True))
        vectors, columns = np.array(list(pooled.values())), []
        for head in self.heads:
            logits = model.logits(vectors, options(structure, body | head)["dense_activation"])
            output = Softmax(()) if head["output_activation"] == "softmax" else Sigmoids(())
            columns.append(output.probabilities(logits))
        places = {row: place for place, row in enumerate(pooled)}
        return np.stack(columns, 1)[[places[row] for row in rows]]


def batches(rows: set[Row], tokens: int) -> Iterator[list[Row]]:
    by_length = defaultdict(list)
    for row in rows:
        by_length[len(row)].append(row)
    for length, alike in by_length.items():
        size = max(1, tokens // length)
        yield from (alike[start : start + size] for start in range(0, len(alike), size))
