"""Which network a model's files hold: our BiRNN if it is exactly that, and otherwise a graph."""

from viz_attn.errors import InputError
from viz_attn.files.contents import Contents, blame
from viz_attn.keras_import.chain import chains
from viz_attn.keras_import.network import Network
from viz_attn.keras_import.records import as_birnn, first_length, read_records
from viz_attn.keras_import.settings import Settings
from viz_attn.keras_import.structure import OtherPooling, order_names, recognise
from viz_attn.keras_import.template import Template
from viz_attn.keras_import.wired import Wired
from viz_attn.keras_import.wiring import read_wiring


def find_network(contents: Contents, forms: Settings) -> Network:
    """`forms` are those of its custom layers that are known already."""
    with blame(f"The config of {contents.source}"):
        if wiring := read_wiring(contents):
            network = as_birnn(wiring) or Wired(contents, {"": wiring.graph}, forms)
            network.vectorizer = wiring.vectorizer
            return network
        length = first_length(contents)
    network = by_shapes(contents, forms)
    if length and "maxlen" not in network.recorded:
        network.bypassable.setdefault("maxlen", length)
    return network


def by_shapes(contents: Contents, forms: Settings) -> Template | Wired:
    try:
        structures = recognise(contents)
    except InputError as not_a_birnn:
        return as_chain(contents, forms, [not_a_birnn])
    if not structures:
        return as_chain(contents, forms, [])
    with blame(f"The config of {contents.source}"):
        read, records = zip(*(read_records(contents, s) for s in structures), strict=True)
    orders = dict(zip(order_names([s.blocks for s in read]), read, strict=True))
    fixed = ["pooling", "maxlen" if read[0].positions else ""]
    recorded = {key: value for key, value in records[0].items() if key in fixed}
    loose = {key: value for key, value in records[0].items() if key not in fixed}
    return Template(orders, recorded, loose, contents.keras_version)


def as_chain(contents: Contents, forms: Settings, errors: list[InputError]) -> Wired:
    """Or else the first error. `OtherPooling` only lists tensors, so a graph's goes before it."""
    try:
        for graphs in chains(contents):
            try:
                return Wired(contents, graphs, forms)
            except InputError as error:
                errors = [*(e for e in errors if not isinstance(e, OtherPooling)), error]
    except InputError as error:
        errors.append(error)
    raise errors[0] from None
