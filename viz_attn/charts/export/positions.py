"""Position encodings as a figure."""

from collections.abc import Mapping

from viz_attn.arrays import FloatArray
from viz_attn.charts.export.figure import Figure
from viz_attn.charts.export.heatmap import heatmap_figure
from viz_attn.charts.positions import KINDS, heatmap_of, similarity_of
from viz_attn.errors import InputError

TITLES = {"heatmap": "Position encodings", "similarity": "Similarity of positions"}


def position_figure(
    encodings: Mapping[str, FloatArray],
    view: str = "heatmap",
    caption: str = "",
) -> Figure:
    """Encodings side by side. Each is what `position_encoding` gave, under the name of its kind."""
    if view not in TITLES or not encodings or not encodings.keys() <= KINDS.keys():
        raise InputError(
            f"Give {{kind: encoding}} with kinds from {', '.join(KINDS)}, and heatmap or "
            f"similarity as the view. These are {list(encodings)} and {view!r}."
        )
    draw = heatmap_of if view == "heatmap" else similarity_of
    return heatmap_figure(TITLES[view], caption, [draw(*each) for each in encodings.items()])
