"""One graph tried under many settings. A layer runs again only if something before it changed."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import tensorflow as tf

from viz_attn.arrays import FloatArray
from viz_attn.graph import Ref
from viz_attn.nn.built_in import Value
from viz_attn.nn.graph_network import GraphNetwork, Outputs, Settings

FAILURES = (ValueError, TypeError, tf.errors.OpError)  # of a length, or of a mask


class GraphTrial:
    """The dense layers at the end don't mind the length, so they run once, on all batches."""

    def __init__(self, network: GraphNetwork, outputs: int) -> None:
        self.network, self.outputs = network, outputs
        nodes, self.tail = network.nodes, len(network.nodes)
        while nodes[last := self.tail - 1].kind in ("Dense", "Activation") and last > 1:
            if nodes[last].inputs != [Ref(last - 1)]:
                break
            self.tail = last

    def run(self, batches: Sequence[Any], variants: Sequence[Settings]) -> FloatArray:
        """(rows, variants, outputs), with NaN where a variant can't run."""
        sizes = np.cumsum([0, *map(len, batches)])
        pooled: list[dict[int, Any]] = [{} for _ in variants]
        for b, batch in enumerate(batches):
            values: list[Any] = [[Value(tf.constant(batch, tf.int32))], *[None] * self.tail]
            asked: list[Any] = [None] * self.tail
            for v, variant in enumerate(variants):
                if (last := self.update(range(1, self.tail), values, asked, variant)) is not None:
                    pooled[v][b] = last[0].tensor
        found = np.full((sizes[-1], len(variants), self.outputs), np.nan, np.float32)
        end = len(self.network.nodes)
        values, asked, earlier = [[Value(None)], *[None] * end], [None] * end, None
        for v, parts in enumerate(pooled):
            if parts and (same := list(map(id, parts.values()))) != earlier:
                earlier, asked = same, [None] * end
                values[self.tail - 1] = [Value(tf.concat(list(parts.values()), 0))]
            if parts and (last := self.update(range(self.tail, end), values, asked, variants[v])):
                rows = np.concatenate([np.arange(sizes[b], sizes[b + 1]) for b in parts])
                found[rows, v] = np.reshape(last[0].tensor, (len(rows), -1))
        return found

    def update(
        self, span: range, values: list[Any], asked: list[Any], settings: Settings
    ) -> Outputs | None:
        """`asked` holds the settings that each node looked up when it last ran."""

        def ask(noted: dict[str, Any], key: str) -> Any:
            return noted.setdefault(key, settings[key])

        changed = set[int]()
        for i in span:
            stale = asked[i] is None or any(settings[key] != was for key, was in asked[i].items())
            if stale or any(ref.node in changed for ref in self.network.nodes[i].inputs):
                changed.add(i)
                asked[i] = {}
                try:
                    values[i] = self.network.step(i, values, partial(ask, asked[i]))
                except FAILURES:
                    asked[i : span.stop] = [None] * (span.stop - i)
                    return None
        return values[span.stop - 1]
