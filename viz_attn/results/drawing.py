"""The one door by which a result reaches `charts`, which otherwise lies above it."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from viz_attn.charts.export.figure import Figure


def figure_of(result: object, *options: Any) -> "Figure":
    from viz_attn.charts.export.results import FIGURES

    return FIGURES[type(result)](result, *options)


class Drawn:
    """A result with a `figure`, which a notebook shows."""

    def _repr_html_(self: Any) -> str | None:
        return self.figure()._repr_html_()
