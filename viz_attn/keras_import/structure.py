"""A classifier, recognised from the shapes and order of its tensors. Every tensor has a place."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import combinations, product
from typing import Any

from viz_attn.errors import InputError
from viz_attn.files.contents import Contents, Layer
from viz_attn.formulas import FORMULAS
from viz_attn.graph import FROM_MEMORY
from viz_attn.keras_import import blocks
from viz_attn.keras_import.blocks import Block

SUPPORTED = (
    "Weights with no graph open only as a chain: an embedding, GRU or LSTM layers, attention "
    "and dense layers. If the model is functional or Sequential, upload all of it."
)
MIXES = re.compile(  # the names that Keras gives to layers that join or pool tensors
    r"(add|subtract|multiply|average|m(ax|in)imum|concatenate|dot|(\w+_)?(max|average)_pooling1d"
    r"|tf\.__operators__\.add)(_\d+)?"
)
MOST_LAYERS = 14  # of one kind
MOST_ORDERS = 24

Chain = tuple[Block, ...]


@dataclass(frozen=True, eq=False)
class Structure:
    embedding: Layer
    rnns: Chain
    pooling: Block
    denses: Chain
    formulas: tuple[str, ...]  # all that the pooling's tensors allow

    @property
    def blocks(self) -> Chain:
        return *self.rnns, self.pooling, *self.denses

    @property
    def positions(self) -> int | None:
        """How many positions Raffel's bias has, which fixes the length."""
        biased = len(self.pooling.weights) == 2
        return len(self.pooling.weights[1]) if biased else None

    @property
    def sizes(self) -> dict[str, Any]:
        """The fields of our architecture that the tensors decide."""
        rows, width = self.embedding.shapes[0]
        size = self.pooling.weights[0].shape[1]
        projects = FORMULAS[self.pooling.kind].projects
        options = {"size": size} if projects else {"bias": bool(self.positions)}
        return {
            "vocab_size": rows,
            "embedding_dim": width,
            "units": [rnn.outputs // 2 for rnn in self.rnns],
            "cell": [rnn.kind for rnn in self.rnns],
            "pooling_options": options,
            "dense_size": [dense.outputs for dense in self.denses[:-1]],
            "classes": self.denses[-1].outputs,
        }


class OtherPooling(InputError):
    """A graph may yet know it."""


def unsupported(contents: Contents, problem: str, kind: type = InputError) -> InputError:
    return kind(f"In {contents.source}, {problem}. {SUPPORTED}", *FROM_MEMORY)


def recognise(contents: Contents) -> list[Structure]:
    """None without a BiRNN, and several if nothing records the order of layers of one shape."""
    refuse = partial(unsupported, contents)
    if empty := [layer for layer in contents.layers if any(0 in s for s in layer.shapes)]:
        raise refuse(f"a tensor is empty: {empty[0]}")
    rnns, rest = blocks.recurrent(contents.layers)
    if not rnns:
        return []
    widths = {(rnn.inputs,) for rnn in rnns}
    tables = [x for x in rest if len(x.shapes) == 1 and x.shapes[0][1:] in widths]
    if not (tables := [table for table in tables if not blocks.is_called(table, "dense")]):
        raise refuse(
            f"the embedding is missing: no lone table {rnns[0].inputs} wide is among "
            f"{listing(sorted(rest, key=lambda layer: not blocks.is_called(layer, 'embedding')))}"
        )
    embedding = max(tables, key=lambda x: (blocks.is_called(x, "embedding"), x.shapes[0][0]))
    rest.remove(embedding)
    stacks = in_order(embedding.shapes[0][1], rnns, contents)
    if not stacks:
        raise refuse(broken_link(embedding.shapes[0][1], rnns))

    width = stacks[0][-1].outputs
    options = [found for layer in rest if (found := blocks.poolings(layer, width))]
    if not options:
        others = listing(sorted(rest, key=lambda layer: bool(blocks.dense(layer)))) or "none"
        problem = "the attention pooling is missing or is of another kind"
        raise refuse(f"{problem}: none for states {width} wide is among {others}", OtherPooling)
    # A lone kernel is likelier a dense layer that lost its bias.
    kinds = min(options, key=lambda found: blocks.dense(found[0].layer) is not None)
    rest.remove(kinds[0].layer)
    if strays := [layer for layer in rest if not blocks.dense(layer)]:
        raise refuse(f"these tensors are left over, or lack a companion: {listing(strays)}")
    denses = [block for block in map(blocks.dense, rest) if block]
    if not denses:
        raise refuse(f"the dense layer after {kinds[0].name} is missing")
    if mixing := list(filter(MIXES.fullmatch, contents.weightless)):
        raise refuse(f"the layer {mixing[0]} has no tensors, but changes the result")
    for pooling in kinds:
        if heads := in_order(pooling.outputs, denses, contents):
            formulas = tuple(kind.kind for kind in kinds if kind.outputs == pooling.outputs)
            orders = product(stacks, heads)
            return [Structure(embedding, stack, pooling, head, formulas) for stack, head in orders]
    raise refuse(broken_link(kinds[0].outputs, denses))


def in_order(width: int, unordered: Sequence[Block], contents: Contents) -> list[Chain]:
    """The orders in which each block takes what the one before gives, nearest the file's own."""

    @cache
    def chains(width: int, left: Chain) -> list[Chain]:
        found: list[Chain] = [] if left else [()]
        # Of blocks that are alike and whose order is recorded, only the first can come next.
        nexts = {(b.outputs, b.layer.sequence): b for b in reversed(left) if b.inputs == width}
        for block in nexts.values():
            others = tuple(other for other in left if other is not block)
            found += [(block, *chain) for chain in chains(block.outputs, others)]
        if len(found) > MOST_ORDERS:
            raise InputError(
                f"{contents.source} has many layers of one shape, and doesn't record their order. "
                "Put them in a keras.Sequential, and save the model again."
            )
        return found

    def disorder(chain: Chain) -> int:
        pairs = [(a, b) for a, b in combinations(chain, 2) if a.layer.sequence == b.layer.sequence]
        return sum(unordered.index(a) > unordered.index(b) for a, b in pairs)

    if len(unordered) > MOST_LAYERS:
        raise InputError(
            f"{contents.source} has {len(unordered):,} layers like {unordered[0].name}. "
            f"Only a model with at most {MOST_LAYERS} can be opened."
        )
    found = chains(width, tuple(unordered))
    least = min(map(disorder, found), default=0)
    return [chain for chain in found if disorder(chain) == least]


def order_names(orders: Sequence[Chain]) -> list[str]:
    """Each by the layers that stand elsewhere in another."""
    columns = zip(*orders, strict=True)
    moved = [i for i, column in enumerate(columns) if len({block.name for block in column}) > 1]
    names = []
    for chosen in ([order[i] for i in moved] for order in orders):
        labels = [block.layer.label for block in chosen]
        distinct = len(set(labels) - {""}) == len(chosen) and chosen and chosen[0].kind == "dense"
        names.append(", ".join(labels if distinct else (block.name for block in chosen)))
    return names


def broken_link(width: int, unordered: Sequence[Block]) -> str:
    left = list(unordered)
    while block := next((block for block in left if block.inputs == width), None):
        left.remove(block)
        width = block.outputs
    return (
        f"a layer is missing or these tensors are left over: {listing([b.layer for b in left])}. "
        f"They take {left[0].inputs} inputs, but the layers before them give {width}"
    )


def listing(layers: Sequence[Layer]) -> str:
    more = f" and {len(layers) - 4:,} more layers" if len(layers) > 4 else ""
    return "; ".join(str(layer)[:300] for layer in layers[:4]) + more
