"""A network of any shape, computed as its graph records it. Its custom layers are questions."""

import re
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from viz_attn.arrays import FloatArray
from viz_attn.errors import InputError
from viz_attn.files.contents import Contents, blame
from viz_attn.formulas import FORMULAS
from viz_attn.graph import Asked, Graph, Node, Ref, in_the_way, leaves
from viz_attn.keras_import.network import Network, Row, TooMuchWork, Trial, batches, check_length
from viz_attn.keras_import.settings import GRAPH_SETTINGS, SETTINGS, Settings
from viz_attn.keras_import.wiring import embedding_rows
from viz_attn.keras_import.writing import Writer
from viz_attn.models.keras_model import KerasModel
from viz_attn.settings import limit
from viz_attn.text.keras_words import KerasWords

if TYPE_CHECKING:
    from viz_attn.nn.graph_network import Reading

ANY_LENGTHS = (61, 7)  # where none is recorded: one that pools can shorten, one for few positions
BATCH_NUMBERS = 2**25
SIZES = ("maxlen", "heads")  # the settings on which shapes depend
USUAL: Settings = {  # while only shapes are looked at
    **{key: next(iter(SETTINGS[key].choices), 1) for key in SETTINGS},
    "attention_skips_padding": True,
}
OUR_POOLINGS = {
    "RaffelPooling": "raffel",
    "KeyQueryPooling": "key_query",
    "ContextPooling": "context",
}


class Wired(Network):
    """`graphs` has one for each order of layers that the files allow. `fixed` names known forms."""

    def __init__(self, contents: Contents, graphs: dict[str, Graph], fixed: Settings) -> None:
        from viz_attn.nn.graph_network import GraphNetwork

        self.contents = contents
        self.networks = {order: GraphNetwork(finished(graph)) for order, graph in graphs.items()}
        self.graph = next(iter(self.networks.values())).graph
        self.rows = embedding_rows(self.graph)
        self.sketches: dict[int, list[Reading]] = {}
        self.custom = [node for node in self.graph.nodes if node.origin == "custom"]
        self.fixed, self.recorded, self.bypassable = fixed, {}, {}
        self.length = self.first_length()
        self.readings = self.sketches[self.length]
        self.outputs = self.readings[0].shapes[-1][-1]
        self.readings = [r for r in self.readings if r.shapes[-1][-1] == self.outputs]
        if self.length not in ANY_LENGTHS or self.graph.length:
            self.recorded["maxlen"] = self.length
        tables = [len(w.array) for w in self.graph.nodes[1].weights[1:2] if w.array.ndim == 2]
        self.likely_length = next((n for n in tables if n <= limit("classifier_tokens")), None)
        self.forms = [key for key in self.readings[0].forms if key != "layer_order"]
        asks = {key for reading in self.readings for key in reading.asks}
        asks |= {"keras_version"} if len(self.graph.version) == 1 else set()
        self.extras = [key for key in [*self.forms, *GRAPH_SETTINGS] if key in {*self.forms, *asks}]
        ours = [node for node in self.custom if node.ours and "forms" in node.config]
        self.recorded |= {node.setting: node.config["forms"][0] for node in ours}

    def first_length(self) -> int:
        """The recorded length, or any, or else the one that a bias for each position needs."""
        check_length(self.graph.length)
        biased = any(node.weights[1:] and Ref(0) not in node.inputs for node in self.custom)
        sizes = [n for node in self.custom for w in node.weights[::-1] for n in w.array.shape]
        sizes = [n for n in dict.fromkeys(sizes) if biased and 1 < n <= limit("classifier_tokens")]
        errors = []
        for length in [self.graph.length] if self.graph.length else [*ANY_LENGTHS, *sizes[:4]]:
            try:
                self.sketches[length] = self.sketch(length, self.fixed)
                return length
            except InputError as error:
                errors.append(error)
        raise errors[0]

    def sketch(self, length: int, settings: Settings) -> list["Reading"]:
        found = []
        for order, network in self.networks.items():
            if settings.get("layer_order", order) == order:
                for reading in network.readings(length, USUAL | settings, settings):
                    reading.forms["layer_order"] = order
                    found.append(reading)
        if not found and self.custom:
            problem = "has code of its own, and no form known here leads to one answer a text"
            raise in_the_way(self.custom[-1], problem)
        if not found:
            raise in_the_way(self.graph.nodes[-1], "doesn't give one row of numbers for each text")
        return found

    def fitting(self, known: Settings) -> list["Reading"]:
        return [r for r in self.readings if all(known.get(k, v) == v for k, v in r.forms.items())]

    def needed(self, known: Settings) -> list[str]:
        asks = {key for reading in self.fitting(known) or self.readings for key in reading.asks}
        if len(self.graph.version) == 1 and known.get("mask_passes_through"):
            asks.add("keras_version")
        return [*self.forms, *asks, *["layer_order"] * (len(self.networks) > 1)]

    def choices(self, key: str) -> dict[Any, str] | None:
        from viz_attn.nn.catalogue import CATALOGUE

        if key == "layer_order":
            return {order: order for order in self.networks}
        if key in self.forms:
            return {r.forms[key]: CATALOGUE[r.forms[key]].title for r in self.readings}
        if key == "mask_passes_through":
            classes = next(iter(self.networks.values())).classes
            return SETTINGS[key].choices | {name: f"Up to {name[:60]}" for name in classes}
        if key == "heads":
            widths = {w.array.shape[1] for n in self.custom for w in n.weights if w.array.ndim == 2}
            return {n: str(n) for n in range(1, 33) if any(width % n == 0 for width in widths)}
        if key == "rnn_skips_padding" and sum(n.kind == "RNN" for n in self.graph.nodes) > 1:
            return SETTINGS[key].choices | SETTINGS[key].rare
        return None

    def model(self, settings: Settings, tokenizer: KerasWords) -> KerasModel:
        maxlen = settings["maxlen"]
        check_length(maxlen)
        if not self.fitting(settings):
            raise InputError(
                f"The answers to {', '.join(self.forms)} don't fit together: one of those layers "
                "would get a shape that it can't take. Change one, or let examples find them."
            )
        for asked in leaves([node.config for node in self.graph.nodes], Asked):
            if isinstance(value := settings[asked.setting], list) and len(value) != asked.among:
                raise InputError(
                    f"{asked.setting} lists {len(value)} values, but there are {asked.among} such "
                    "layers."
                )
        if maxlen != self.length or "heads" in self.extras:  # its size has to be bounded anew
            try:
                self.sketch(maxlen or limit("classifier_tokens"), settings)
            except InputError as error:
                given = ", ".join(f"{key}={settings[key]}" for key in SIZES if key in settings)
                raise InputError(
                    f"The model's layers can't run with {given}. Give what it was trained with."
                ) from error
        network = self.networks[settings["layer_order"]].bound(USUAL | settings)
        sides = settings["padding"], settings["truncating"]
        write = Writer(self, settings, tokenizer)
        with blame(f"The config of {self.contents.source}"):  # only now is anything computed
            return KerasModel(network, tokenizer, maxlen, *sides, write=write)

    def work(self, heads: int) -> float:
        later = [node for node in self.graph.nodes if node.weights and Ref(0) not in node.inputs]
        sizes = {node: sum(w.array.size for w in node.weights) for node in later}
        once = sum(size for node, size in sizes.items() if node.kind == "RNN")
        return 20_000 + once + (sum(sizes.values()) - once) * min(heads, len(self.readings) * 4)

    def tokens_at_once(self, length: int) -> int:
        """The sketch of any greater length bounds what this one takes."""
        greater = [n for n, found in self.sketches.items() if n >= length and found]
        bound = min(greater, default=length)
        if bound not in self.sketches:
            self.sketches[bound] = []
            with suppress(InputError):
                self.sketches[bound] = self.sketch(bound, self.fixed)
        sizes = (1 + BATCH_NUMBERS * bound // (r.numbers + 1) for r in self.sketches[bound])
        return min(sizes, default=0)

    def trial(self, ids: list[int]) -> Trial:
        from viz_attn.nn.graph_trials import GraphTrial

        def probabilities(rows: list[Row], body: Settings, heads: list[Settings]) -> FloatArray:
            found = np.full((len(rows), len(heads), max(2, self.outputs)), np.inf)
            possible = [h for h, head in enumerate(heads) if self.fitting(body | head)]
            if len(possible) > 5_000:
                raise TooMuchWork
            lengths = sorted({len(row) for row in rows}, reverse=True)
            sizes = {length: self.tokens_at_once(length) for length in lengths}
            groups = list(batches({row for row in rows if sizes[len(row)]}, sizes.__getitem__))
            if groups and possible:
                trial = GraphTrial(self.networks[body["layer_order"]], self.outputs)
                answers = trial.run(groups, [USUAL | body | heads[h] for h in possible])
                if self.outputs == 1:
                    answers = np.concatenate([1 - answers, answers], -1)
                places = {row: i for i, row in enumerate(row for group in groups for row in group)}
                ran = [i for i, row in enumerate(rows) if row in places]
                found[np.ix_(ran, possible)] = answers[[places[rows[i]] for i in ran]]
            return np.nan_to_num(found, nan=np.inf, posinf=np.inf, neginf=np.inf)

        return probabilities


def finished(graph: Graph) -> Graph:
    """It ends in probabilities, and a lone pooling is asked about as `pooling`."""
    nodes = list(graph.nodes)
    custom = [n for n in nodes if n.origin == "custom" and n.weights and Ref(0) not in n.inputs]
    custom = [node for node in custom if not re.search("pos|emb|norm", node.kind.lower())]
    lone = len({node.kind for node in custom}) == 1 and len(custom[0].weights) <= 4
    for i, node in enumerate(nodes):
        config = node.config | ({"setting": "pooling"} if lone and node in custom else {})
        if node.ours and node.kind in OUR_POOLINGS:
            formula = config.get("formula", OUR_POOLINGS[node.kind])
            config |= {"forms": [formula]} if formula in FORMULAS else {}
        nodes[i] = replace(node, config=config)
    last = next(n for n in nodes[::-1] if n.kind not in ("Flatten", "Reshape") or n is nodes[0])
    named = last.config.get("activation") if last.origin == "layer" else None
    ending = named or last.kind.rpartition(".")[2].lower()
    if ending == "log_softmax":
        nodes[nodes.index(last)] = replace(last, config=last.config | {"activation": "softmax"})
    elif ending == "linear" and last.kind == "Dense":
        config = {"activation": Asked("output_activation")}
        nodes.append(Node("output", "Activation", "layer", config, [Ref(len(nodes) - 1)]))
    elif last.origin == "custom" or ending not in ("softmax", "sigmoid"):
        raise in_the_way(last, "comes last, and gives neither logits, a softmax nor sigmoids")
    return replace(graph, nodes=nodes)
