"""What the Classifier page offers to export. Its web page holds the view and any comparison."""

from viz_attn.charts.export.texts import Shown, Texts, page
from viz_attn.ui import export
from viz_attn.ui.classifier.notes import verdict_on


def offer_texts(shown: Shown, measure: str, *comparison: Texts) -> None:
    verdict = verdict_on(shown.study)
    parts = [Texts([shown], measure, lambda: verdict), *comparison]
    for name, part in zip(("Coloured text", "Comparison"), parts, strict=False):
        export.offer(name, part.figure)
    export.offer_html("classifier", lambda: page(parts))
