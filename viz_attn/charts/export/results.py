"""The figure that each kind of result makes of itself."""

from collections.abc import Callable, Sequence

from viz_attn.charts.export.figure import Figure
from viz_attn.charts.export.heads import maps_figure
from viz_attn.charts.export.texts import Shown, Texts
from viz_attn.explain.study import Study
from viz_attn.results.explanation import Explanation
from viz_attn.results.maps import AttentionMaps


def texts_figure(study: Study, measure: str, beside: Sequence[Study] = ()) -> Figure:
    return Texts([Shown(each) for each in (study, *beside)], measure).figure()


FIGURES: dict[type, Callable[..., Figure]] = {
    AttentionMaps: maps_figure,
    Explanation: lambda explanation, measure: texts_figure(Study(explanation), measure),
    Study: texts_figure,
}
