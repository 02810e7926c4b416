"""A classifier's coloured texts as a figure, and as HTML that needs no script."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path
from string import Template

from viz_attn.arrays import FloatArray
from viz_attn.charts import text as draw
from viz_attn.charts.export import marks, words
from viz_attn.charts.export.figure import Columns, Figure, caption_of, stacked
from viz_attn.charts.export.render import Spec
from viz_attn.charts.labels import printable
from viz_attn.explain.caveats import caveats
from viz_attn.explain.study import MEASURES, Study
from viz_attn.results.explanation import Explanation, percent
from viz_attn.text.tokens import Span

HERE = Path(__file__).parent
STYLE = "".join(
    path.read_text("utf-8") for path in (HERE.parent / "text.css", HERE / "texts.css")
).strip()
FREE = ("attention", "contribution")  # every explanation has these


@dataclass(frozen=True, eq=False)
class Shown:
    """One text, as it stands on the screen."""

    source: Explanation | Study
    name: str = ""
    text: str | None = None  # with the words that were struck out
    struck: Sequence[Span] = ()
    before: float | None = None  # the confidence before the text or the model was changed

    @property
    def explanation(self) -> Explanation:
        return self.source.explanation if isinstance(self.source, Study) else self.source

    @property
    def headline(self) -> str:
        was = "" if self.before is None else f" (was {percent(self.before)})"
        said = f"{self.explanation.prediction} {percent(self.explanation.confidence)}{was}"
        return printable(caption_of(self.name, said))

    @property
    def caveats(self) -> list[str]:
        if isinstance(self.source, Study):
            return caveats(self.source.classifier, self.explanation)
        share = self.source.padding_attention
        return [f"{percent(share)} of this text's attention went to padding."] * (share > 0)

    def pieces(self, values: FloatArray) -> list[draw.Piece]:
        return draw.pieces(self.explanation, values, self.text, self.struck)


@dataclass(frozen=True, eq=False)
class Texts:
    """One or more texts on one scale, coloured by `measure`."""

    shown: Sequence[Shown]
    measure: str = "attention"
    notes: Callable[[], Sequence[str]] = tuple

    @property
    def measures(self) -> list[str]:
        """The chosen one, and the others that take no time."""
        quick = all(isinstance(each.source, Study) and each.source.quick for each in self.shown)
        return [name for name in MEASURES if quick or name in (*FREE, self.measure)]

    def scores(self, measure: str) -> list[FloatArray]:
        return [each.source.scores(measure) for each in self.shown]

    def reading(self, measure: str) -> str:
        if len(self.shown) > 1:
            return "One scale for all. " + draw.READING[measure].format("its prediction")
        return draw.READING[measure].format(self.shown[0].explanation.prediction)

    def figure(self) -> Figure:
        self.scores(self.measure)  # a wrong measure is refused now, rather than on saving
        about = [
            {
                "name": each.name,
                "text": e.text if each.text is None else each.text,
                "struck": each.struck,
                "prediction": e.prediction,
                "probabilities": dict(zip(e.class_names, e.probabilities.tolist(), strict=True)),
                "padding_attention": e.padding_attention,
            }
            for each in self.shown
            for e in [each.explanation]
        ]
        return Figure(
            MEASURES[self.measure],
            " ".join([self.reading(self.measure), *self.notes()]),
            self.chart,
            self.numbers,
            about={"texts": about},
            page=lambda: page([self]),
            inline=lambda: f"<style>{STYLE}</style>{self.html()}",
        )

    def chart(self) -> Spec:
        values = self.scores(self.measure)
        top = draw.top_of(*values)
        low = 0 if self.measure == "attention" else -top
        scale = marks.Scale(MEASURES[self.measure].lower(), low, top)
        pieces = [each.pieces(scores) for each, scores in zip(self.shown, values, strict=True)]
        size = 20 if sum(map(len, values)) <= 60 else 14
        blocks = [
            words.coloured_text(parts, scale, each.headline, size)
            for each, parts in zip(self.shown, pieces, strict=True)
        ]
        remark = words.remark([piece for parts in pieces for piece in parts])
        return {"vconcat": [*blocks, marks.legend([scale], remark=remark)]}

    def numbers(self) -> Columns:
        """A row for each word. `start` and `end` are its place in the text."""
        tables = []
        for number, each in enumerate(self.shown):
            e = each.explanation
            starts, ends = map(list, zip(*e.word_spans, strict=True))
            table: Columns = {"text": [number] * len(starts)} if len(self.shown) > 1 else {}
            table |= {"position": list(range(len(starts))), "word": list(e.words)}
            table |= {"start": starts, "end": ends}
            tables.append(table | {m: each.source.scores(m).tolist() for m in self.measures})
        return stacked(tables)

    def html(self) -> str:
        """Radio buttons pick the measure. In a form of their own, they affect no other output."""
        choices, views = [], []
        for measure in self.measures:
            values = self.scores(measure)
            top, pictures = draw.top_of(*values), []
            for each, scores in zip(self.shown, values, strict=True):
                name = f"<small>{escape(each.name)}</small>" if each.name else ""
                picture = draw.heatmap(each.explanation, scores, top, each.text, each.struck)
                pictures.append(name + draw.prediction(each.explanation, each.before) + picture)
            legend = draw.legend(self.reading(measure), top, measure != "attention", *pictures)
            views.append(f'<section class="va-{measure}">{"".join(pictures)}{legend}</section>')
            chosen = " checked" * (measure == self.measure)
            choices.append(
                f'<label><input type="radio" name="measure" value="{measure}"{chosen}>'
                f"{MEASURES[measure]}</label>"
            )
        notes = "".join(f"<p>{escape(note)}</p>" for note in self.notes())
        # The last two classes keep Jupyter from reading dollar signs as formulas.
        return (
            '<form class="va-result tex2jax_ignore mathjax_ignore">'
            f'<div class="va-measures" role="radiogroup" aria-label="Colour by">{"".join(choices)}'
            f"</div>{''.join(views)}{notes}</form>"
        )


def page(parts: Sequence[Texts]) -> str:
    """A web page that needs no server or network."""
    template = Template((HERE / "texts.html").read_text("utf-8"))
    return template.substitute(style=STYLE, body="".join(part.html() for part in parts))
