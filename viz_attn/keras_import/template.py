"""A network that is exactly our BiRNN with attention pooling, and so takes its fast routes."""

import re
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from viz_attn.architecture import RULES, Architecture
from viz_attn.arrays import FloatArray
from viz_attn.errors import InputError
from viz_attn.formulas import FORMULAS
from viz_attn.keras_import.examples import as_probabilities
from viz_attn.keras_import.network import Network, Row, Trial, batches, check_length
from viz_attn.keras_import.settings import SETTINGS, Settings
from viz_attn.keras_import.structure import Structure
from viz_attn.models.birnn import BiRNNModel
from viz_attn.text.keras_words import KerasWords

if TYPE_CHECKING:
    from viz_attn.nn.classifier import BiRNNAttention

SHARED = [key for key in SETTINGS if key in RULES]  # settings that are options too
BATCH_NUMBERS = 2**21  # in the widest RNN's output, which bounds the memory of one run


@dataclass(eq=False)
class Template(Network):
    orders: dict[str, Structure]  # one, unless the files leave the order of some layers open
    recorded: Settings
    bypassable: Settings = field(default_factory=dict)
    keras_version: str = ""

    def __post_init__(self) -> None:
        self.structure = next(iter(self.orders.values()))
        self.outputs = self.structure.denses[-1].outputs
        self.rows = self.structure.embedding.shapes[0][0]

    def needed(self, known: Settings) -> list[str]:
        keys = ["pooling", "recurrent_activation", "cell_activation", "output_activation"]
        keys += ["rnn_skips_padding", "attention_skips_padding"]
        keys += ["dense_activation"] * (len(self.structure.denses) > 1)
        return keys + ["layer_order"] * (len(self.orders) > 1)

    def minds_padding(self, known: Settings) -> bool:
        blind = known.get("rnn_skips_padding") is True and known.get("attention_skips_padding")
        return not blind or bool(self.structure.positions)

    def choices(self, key: str) -> dict[Any, str] | None:
        if key == "pooling":
            layer = self.structure.pooling.layer
            names = " ".join([layer.path, layer.label, str((layer.config or {}).get("class_name"))])
            names = names.replace("_", "").lower()
            fitting = self.structure.formulas
            likely = sorted(fitting, key=lambda f: not re.search(FORMULAS[f].called or "^$", names))
            return {name: str(FORMULAS[name]) for name in likely}
        if key == "layer_order":
            return {order: order for order in self.orders}
        if key == "rnn_skips_padding" and len(self.structure.rnns) > 1:
            return SETTINGS[key].choices | SETTINGS[key].rare
        return None

    def model(self, settings: Settings, tokenizer: KerasWords) -> BiRNNModel:
        standalone = re.fullmatch(r"2\.[0-3]\.\d+", self.keras_version)
        skipped = settings["maxlen"] and settings["rnn_skips_padding"]
        if standalone and skipped and not settings["attention_skips_padding"]:
            raise InputError(
                f"In Keras {standalone[0]}, an RNN repeats its last output over padding that it "
                "skips. If the attention reads that, the model can't be reproduced from weights "
                "alone. Upload the whole model, or check whether your attention uses its mask."
            )
        structure = self.orders[settings["layer_order"]]
        built = network(structure, architecture_of(structure, settings))
        return BiRNNModel(built, tokenizer, settings["padding"], settings["truncating"])

    def work(self, heads: int) -> float:
        return 20_000 + sum(w.size for rnn in self.structure.rnns for w in rnn.weights)

    def trial(self, ids: list[int]) -> Trial:
        """Only these rows of the embedding are copied."""
        from viz_attn.nn.setting_trials import AdjustableNetwork

        networks: dict[str, AdjustableNetwork] = {}  # by order of layers

        def probabilities(rows: list[Row], body: Settings, heads: list[Settings]) -> FloatArray:
            structure = self.orders[order := body["layer_order"]]
            length = {"maxlen": structure.positions or 2}  # without a bias, any length runs
            variants = [architecture_of(structure, body | head | length) for head in heads]
            if order not in networks:
                table = structure.embedding.arrays[0][ids]
                networks[order] = AdjustableNetwork(network(structure, variants[0], table))
            model = networks[order]
            poolings = [(v.pooling, v.attention_skips_padding) for v in variants]
            pooled: dict[tuple[str, bool], list[FloatArray]] = {key: [] for key in poolings}
            places: dict[Row, int] = {}
            tokens = BATCH_NUMBERS // max(rnn.outputs for rnn in structure.rnns)
            for batch in batches(set(rows), lambda length: tokens):
                places |= {row: place for place, row in enumerate(batch, len(places))}
                fed = np.searchsorted(ids, batch)
                h = model.states(fed, variants[0])
                for pooling, parts in pooled.items():
                    parts.append(model.pool(h, fed, *pooling))
            vectors, columns = {key: np.concatenate(parts) for key, parts in pooled.items()}, []
            for pooling, variant in zip(poolings, variants, strict=True):
                logits = model.logits(vectors[pooling], variant.each("dense_activation"))
                columns.append(as_probabilities(logits, variant.last_activation))
            return np.stack(columns, 1)[[places[row] for row in rows]]

        return probabilities


def architecture_of(structure: Structure, settings: Settings) -> Architecture:
    options = {key: settings[key] for key in SHARED}
    if options["rnn_skips_padding"] == "first":
        options["rnn_skips_padding"] = [rnn is structure.rnns[0] for rnn in structure.rnns]
    if options["maxlen"] is None and settings.get("oov_id") != 0:  # there is no padding to see
        options |= {"rnn_skips_padding": True, "attention_skips_padding": True}
    a = Architecture(**structure.sizes, **options, last_activation=settings["output_activation"])
    for name, fixed in {"recurrent_activation": "sigmoid", "cell_activation": "tanh"}.items():
        pairs = zip(structure.rnns, a.each(name), strict=True)
        options[name] = [fixed if rnn.cudnn else function for rnn, function in pairs]
    return replace(a, **options)


def network(
    structure: Structure, a: Architecture, table: FloatArray | None = None, metadata: str = ""
) -> "BiRNNAttention":
    """Our network, with the user's weights in it. `table` takes the embedding's place."""
    check_length(a.maxlen)
    from viz_attn.nn.classifier import BiRNNAttention
    from viz_attn.nn.zero_copy import initializer_of

    table = structure.embedding.arrays[0] if table is None else table
    dtype = "float16" if table.dtype == np.float16 else "float32"
    a = replace(a, vocab_size=len(table), embedding_dtype=dtype)
    model = BiRNNAttention(metadata, initializer_of(table.astype(dtype, copy=False)), **vars(a))
    layers: list[Any] = [*model.rnns, model.pooling, *model.hidden, model.classifier]
    for layer, block in zip(layers, structure.blocks, strict=True):
        layer.set_weights(block.weights)
    return model
