"""What the Classifier page offers to export. Its web page holds the view and any comparison."""

from viz_attn.charts.export.texts import Texts, page
from viz_attn.ui import export


def offer_texts(*parts: Texts) -> None:
    for name, part in zip(("Coloured text", "Comparison"), parts, strict=False):
        export.offer(name, part.figure)
    export.offer_html("classifier", lambda: page(parts))
