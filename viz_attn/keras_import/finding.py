"""Which network a model's files hold: our BiRNN if it is exactly that, and otherwise a graph."""

from dataclasses import dataclass, field

from viz_attn.errors import InputError
from viz_attn.files.contents import Contents, blame
from viz_attn.graph import Node
from viz_attn.keras_import.chain import chains
from viz_attn.keras_import.network import Network
from viz_attn.keras_import.records import as_birnn, first_length, read_records
from viz_attn.keras_import.settings import Settings
from viz_attn.keras_import.structure import order_names, recognise
from viz_attn.keras_import.template import Template
from viz_attn.keras_import.wired import Wired
from viz_attn.keras_import.wiring import read_wiring


@dataclass(frozen=True, eq=False)
class Found:
    network: Network
    recorded: Settings
    bypassable: Settings = field(default_factory=dict)  # its owner's code may have done otherwise
    vectorizer: Node | None = None


def find_network(contents: Contents, forms: Settings | None = None) -> Found:
    """`forms` are those of its custom layers, where they are known already."""
    with blame(f"The config of {contents.source}"):
        if wiring := read_wiring(contents):
            if birnn := as_birnn(wiring):
                return Found(Template({"": birnn[0]}), birnn[1], {}, wiring.vectorizer)
            network = Wired(contents, {"": wiring.graph}, forms or {})
            return Found(network, network.recorded, {}, wiring.vectorizer)
        length = first_length(contents)
    found = by_shapes(contents, forms or {})
    if length and "maxlen" not in found.recorded | found.bypassable:
        found.bypassable["maxlen"] = length
    return found


def by_shapes(contents: Contents, forms: Settings) -> Found:
    try:
        structures = recognise(contents)
    except InputError as not_a_birnn:
        errors = [] if "no bidirectional" in str(not_a_birnn) else [not_a_birnn]
        try:
            for graphs in chains(contents):
                try:
                    network = Wired(contents, graphs, forms)
                    return Found(network, network.recorded)
                except InputError as error:  # it names the layer, where ours lists tensors
                    errors.insert(0 if "another kind" in str(errors[:1]) else len(errors), error)
        except InputError as error:
            errors.append(error)
        raise errors[0] from None
    with blame(f"The config of {contents.source}"):
        read, records = zip(*(read_records(contents, s) for s in structures), strict=True)
    orders = dict(zip(order_names([s.blocks for s in read]), read, strict=True))
    fixed = ["pooling", "maxlen" if read[0].positions else ""]
    recorded = {key: value for key, value in records[0].items() if key in fixed}
    loose = {key: value for key, value in records[0].items() if key not in fixed}
    return Found(Template(orders, contents.keras_version), recorded, loose)
