"""A graph as stages of cards. Layers that run side by side share a stage."""

from collections import defaultdict

from viz_attn.graph import Node
from viz_attn.keras_import.settings import Settings
from viz_attn.keras_import.wired import Wired

Card = tuple[str, str]
MOST_STAGES = 40
OPERATIONS = {"addv2": "add", "getitem": "slice"}


def stages(network: Wired, known: Settings) -> list[list[Card]]:
    """A layer that takes more than the one before it says which, by their numbers."""
    nodes, readings = network.graph.nodes, network.fitting(known) or network.readings
    depths, members = [0], defaultdict(list)
    for i, node in enumerate(nodes[1:], 1):
        depths.append(1 + max((depths[ref.node] for ref in node.inputs), default=0))
        members[depths[-1]].append(i)
    order = [i for depth in sorted(members) for i in members[depth]]
    numbers = {0: "the ids"} | {i: str(n) for n, i in enumerate(order, 1)}
    sources = {i: sorted({ref.node for ref in nodes[i].inputs}) for i in order}
    joins = {i for i in order if sources[i] != (members.get(depths[i] - 1) or [0])}
    joins |= {i for i in order if len(sources[i]) > 1}

    def card(i: int) -> Card:
        shapes = {reading.shapes[i] for reading in readings}
        shape, length = shapes.pop(), known.get("maxlen") or "tokens"
        fixed = "maxlen" in network.recorded
        sizes = [str(n if fixed or n != network.length else length) for n in shape]
        parts = ["" if shapes else " × ".join(sizes), function(nodes[i])]
        if i in joins and sources[i]:
            parts.append(f"from {', '.join(numbers[n] for n in sources[i])}")
        return f"{numbers[i]}. " * bool(joins) + title(nodes[i]), " · ".join(filter(None, parts))

    drawn = [[card(i) for i in members[depth]] for depth in sorted(members)]
    if len(drawn) > MOST_STAGES:
        hidden = sum(map(len, drawn[MOST_STAGES - 5 : -4]))
        drawn[MOST_STAGES - 5 : -4] = [[("…", f"{hidden:,} more layers")]]
    return drawn


def title(node: Node) -> str:
    if node.origin == "operator":
        name = node.kind.rpartition(".")[2].lower()
        return OPERATIONS.get(name, name).replace("_", " ").capitalize()[:40]
    if node.origin == "layer" and node.kind == "RNN":
        cells = node.config["cells"]
        return str("Bidirectional " * (len(cells) > 1) + cells[0]["kind"])
    return (node.name if node.kind == "Lambda" else node.kind)[:40]


def function(node: Node) -> str:
    if node.origin == "custom":
        return "your own code"
    if "num_heads" in node.config:
        return f"{node.config['num_heads']} heads"
    name = node.config.get("activation")
    return name if isinstance(name, str) and name != "linear" else ""
