"""Coloured texts with their predictions, legend and notes: for a page, a figure or a file."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from html import escape
from pathlib import Path
from string import Template

import numpy as np

from viz_attn.charts import text as draw
from viz_attn.charts.export import marks, words
from viz_attn.charts.export.figure import Columns, Figure, caption_of, stacked
from viz_attn.charts.export.render import Spec
from viz_attn.charts.labels import printable
from viz_attn.explain.study import MEASURES, Study
from viz_attn.results.explanation import Explanation
from viz_attn.text.tokens import Span
from viz_attn.text.wording import listed

HERE = Path(__file__).parent
STYLE = "".join(
    path.read_text("utf-8") for path in (HERE.parent / "text.css", HERE / "texts.css")
).strip()


@dataclass(frozen=True, eq=False)
class Shown:
    """One text, as it stands on the screen."""

    study: Study
    name: str = ""
    text: str | None = None  # with the words that were struck out
    struck: Sequence[Span] = ()
    actual: Explanation | None = None  # before the text or the model was changed

    @property
    def explanation(self) -> Explanation:
        return self.study.explanation

    @property
    def typed(self) -> str:
        return self.text or self.explanation.text

    @property
    def before(self) -> draw.Before | None:
        now, actual = self.explanation, self.actual
        if actual is None:
            return None
        same = actual.prediction == now.prediction
        said = actual.amount(actual.confidence) if same else draw.likeliest(actual)
        return draw.Before(said, float(self.study.output.confidence(actual.logits, now.direction)))

    @property
    def prediction(self) -> str:
        return draw.prediction(self.explanation, self.before)

    @property
    def headline(self) -> str:
        was = f" (was {self.before.said})" if self.before else ""
        return printable(caption_of(self.name, draw.headline(self.explanation) + was))

    @property
    def notes(self) -> list[str]:
        struck = listed([self.typed[start:end] for start, end in self.struck])
        return [f"Struck out: {struck}."] * bool(struck) + self.explanation.notes

    def pieces(self, measure: str) -> list[draw.Piece]:
        return draw.pieces(self.explanation, self.study.scores(measure), self.text, self.struck)


@dataclass(frozen=True, eq=False)
class Texts:
    """One or more texts on one scale, coloured by `measure`."""

    shown: Sequence[Shown]
    measure: str = "attention"
    remarks: Callable[[], Sequence[str]] = tuple  # called only for an export

    @property
    def measures(self) -> list[str]:
        """The chosen one, and the others that take no time."""
        return min((each.study.at_hand(self.measure) for each in self.shown), key=len)

    @property
    def top(self) -> float:
        return draw.top_of(*(each.study.scores(self.measure) for each in self.shown))

    @property
    def reading(self) -> str:
        reading = MEASURES[self.measure].reading
        if len(self.shown) > 1:
            return "One scale for all. " + reading.format("its prediction")
        return reading.format(self.shown[0].explanation.prediction)

    @property
    def notes(self) -> list[str]:
        """A note that holds for only some of the texts says which."""
        notes = [each.notes for each in self.shown]
        placed = [
            note if all(note in other for other in notes) else f"Text {number}: {note}"
            for number, own in enumerate(notes, 1)
            for note in own
        ]
        return list(filter(None, dict.fromkeys([*self.remarks(), *placed])))

    def drawn(self, hint: str = "") -> tuple[list[str], str]:
        """Each text's heatmap and their legend, as HTML."""
        pieces, top = [each.pieces(self.measure) for each in self.shown], self.top
        kinds = {piece.kind for parts in pieces for piece in parts}
        reading = f"{self.reading} {hint}".strip()
        legend = draw.legend(reading, top, MEASURES[self.measure].signed, kinds)
        return [draw.heatmap(parts, top) for parts in pieces], legend

    def block(self) -> str:
        """Those, each under its name and prediction."""
        heatmaps, legend = self.drawn()
        texts = (
            f"<small>{escape(each.name)}</small>{each.prediction}{heatmap}"
            for each, heatmap in zip(self.shown, heatmaps, strict=True)
        )
        return f'<div class="va-block">{"".join(texts)}{legend}</div>'

    def figure(self) -> Figure:
        self.shown[0].study.scores(self.measure)  # a wrong measure is refused now, not on saving
        about = [
            {
                "name": each.name,
                "text": each.typed,
                "struck": each.struck,
                "prediction": e.prediction,
                "probabilities": dict(zip(e.class_names, e.probabilities.tolist(), strict=True)),
                "padding_attention": e.padding_attention,
            }
            for each in self.shown
            for e in [each.explanation]
        ]
        return Figure(
            MEASURES[self.measure].title,
            " ".join([self.reading, *self.notes]),
            self.chart,
            self.numbers,
            about={"texts": about},
            page=lambda: page([self]),
            inline=lambda: f"<style>{STYLE}</style>{self.html()}",
        )

    def chart(self) -> Spec:
        measure, top = MEASURES[self.measure], self.top
        scale = marks.Scale(measure.title.lower(), -top if measure.signed else 0, top)
        pieces = [each.pieces(self.measure) for each in self.shown]
        size = 20 if sum(len(each.explanation.words) for each in self.shown) <= 60 else 14
        blocks = [
            words.coloured_text(parts, scale, each.headline, size)
            for each, parts in zip(self.shown, pieces, strict=True)
        ]
        remark = words.remark([piece for parts in pieces for piece in parts])
        return {"vconcat": [*blocks, marks.legend([scale], remark=remark)]}

    def numbers(self) -> Columns:
        """A row for each word, with its place in the text. A struck word has no values."""
        tables = []
        for number, each in enumerate(self.shown):
            e, blank = each.explanation, [None] * len(each.struck)
            starts, ends = map(list, zip(*e.word_spans, *each.struck, strict=True))
            table: Columns = {"text": [number] * len(starts)} if len(self.shown) > 1 else {}
            table["position"] = [*range(len(e.words)), *blank]
            table["word"] = [*e.words, *(each.typed[start:end] for start, end in each.struck)]
            table |= {"start": starts, "end": ends}
            if each.struck:
                table["struck"] = [position is None for position in table["position"]]
            table |= {name: each.study.scores(name).tolist() + blank for name in self.measures}
            order = np.argsort(starts, kind="stable")
            tables.append({name: [column[i] for i in order] for name, column in table.items()})
        return stacked(tables)

    def html(self) -> str:
        """Radio buttons pick the measure. In a form of their own, they affect no other output."""
        choices, views = [], []
        for name in self.measures:
            choices.append(
                f'<label><input type="radio" name="measure" value="{name}"'
                f"{' checked' * (name == self.measure)}>{MEASURES[name].title}</label>"
            )
            views.append(
                f'<style>form:has([value="{name}"]:checked) .va-{name} {{display: block}}</style>'
                f'<section class="va-{name}">{replace(self, measure=name).block()}</section>'
            )
        notes = "".join(f"<p>{escape(note)}</p>" for note in self.notes)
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
