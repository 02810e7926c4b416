"""What unfolds below the heatmap. A folded part costs nothing.

Altair and pandas are imported where they are used, so that the first page need not wait for them.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import streamlit as st

from viz_attn.charts.export.figure import Figure
from viz_attn.charts.export.texts import Shown, Texts
from viz_attn.errors import InputError
from viz_attn.explain.classifier import Classifier
from viz_attn.explain.study import MEASURES, title_of
from viz_attn.hub.names import SST2
from viz_attn.results.trust_check import TrustCheck
from viz_attn.ui import classifiers, export, link, widgets
from viz_attn.ui.classifier.exports import offer_texts
from viz_attn.ui.classifier.inside import show_diagram
from viz_attn.ui.classifier.notes import verdict_of
from viz_attn.ui.classifier.studies import get_check, get_study, ready_measure
from viz_attn.ui.classifier.view import ClassifierView
from viz_attn.ui.escaping import plain
from viz_attn.ui.view import visitor

RIVALS = {"chinese": "chinese", "english": "english-raffel", SST2: "english"}


class Above(NamedTuple):
    """What stands above these parts."""

    shown: Shown
    measure: str
    check: TrustCheck | None

    @property
    def texts(self) -> Texts:
        return Texts([self.shown], self.measure, partial(verdict_of, self.check))


def bar_chart(view: ClassifierView, above: Above) -> None:
    from viz_attn.charts import classifier as charts

    shown, row = above.shown, MEASURES[above.measure]
    e, values = shown.explanation, shown.study.measured(above.measure).values
    labels = e.words if row.of_words else e.tokens
    unit = "Word" if len(labels) == len(e.words) else "Word piece"
    chart, note = charts.bars(labels, values, unit, row.title)
    st.vega_lite_chart(spec=chart, width="stretch")
    if note:
        st.caption(note)
    about = f"{row.title}, as bars", " ".join([f"{shown.headline}.", note, *shown.notes])
    export.offer("Bar chart", partial(Figure.of_chart, *about, chart, "position", "label", "value"))


def word_by_word(view: ClassifierView, above: Above) -> None:
    import pandas as pd

    study = above.shown.study
    names = study.at_hand(above.measure)
    columns = {title_of(name): study.scores(name) for name in names}
    table = pd.DataFrame({"Word": study.explanation.words} | columns)
    numbers = dict.fromkeys(columns, st.column_config.NumberColumn(format="%.4f"))
    st.dataframe(table.rename_axis("Position"), column_config=numbers)
    notes = [study.measured(name).total for name in names]
    if not study.quick:
        notes += ["On a text this long, a slower measure is listed only while it colours the text."]
    st.caption(" ".join(filter(None, notes)))


def trust_check(view: ClassifierView, above: Above) -> None:
    from viz_attn.charts import classifier as charts

    shown, study, e = above.shown, above.shown.study, above.shown.explanation
    if not (check := get_check(view, study) if e.doubt or e.unclear else above.check):
        return
    if not check.curves:
        st.caption("The deletion test needs at least five words.")
        return
    chart = charts.deletion_curves(check, in_margin=e.is_score or e.confidence > 0.98)
    st.altair_chart(chart)
    title, columns = "Trust check", ("method", "deleted", "probability", "margin")
    caption = " ".join([f"{shown.headline}.", *verdict_of(above.check), *shown.notes])
    export.offer(title, partial(Figure.of_chart, title, caption, chart, *columns))
    note = (
        f"What is left of {plain(e.prediction)} as each method's top words are"
        " deleted. The sooner a line drops, the better that method found what matters. The verdict"
        " is read at the upright line, where a fifth of the words is gone."
    )
    if not study.quick:
        note += " The text is long, so the slow methods are left out."
    if check.tau is not None:
        sampled = check.tau_words != check.word_count
        sample = f", on {check.tau_words} words drawn at random" if sampled else ""
        note += (
            " Attention and leave-one-out rank the words alike at"
            f" τ = {check.tau:.2f}{sample}, where 1 is the same order and 0 is chance."
            " On one short text that is mostly noise, so the verdict doesn't use it."
        )
    st.caption(note)


def compare(view: ClassifierView, above: Above) -> None:
    """Until the visitor chooses a second model, the two sides differ in one thing only."""
    first, shown, measure = visitor().classifier, above.shown, above.measure
    text = link.settle(view, "other_text")
    if view.other_model == view.suggested:
        view.reset("other_model")
    view.suggested = first if text else RIVALS.get(first, "english")
    with st.container(horizontal=True):
        name = classifiers.pick_classifier(view, "other_model", "Second model", view.suggested)
        hint = "The same text"
        widgets.value(view, "other_text", "Second text", st.text_input, placeholder=hint, live=True)
    columns, both = st.columns(2, border=True), [shown]
    label = view.label or None if name == first else None
    try:
        with columns[1]:
            if classifier := classifiers.get_classifier(name, view, "other_model"):
                study = get_study(classifier, text or shown.explanation.given, label)
                if measure == view.colour:
                    with st.container(key="waiting_too"):
                        measure = ready_measure(view, study, ", on this side")
                typed = () if text else (shown.text, shown.struck)
                both.append(Shown(study, classifiers.title_of(name), *typed))
    except InputError as error:
        columns[1].text(str(error))
    texts = Texts(both, measure)
    heatmaps, legend = texts.drawn()
    for column, each, heatmap in zip(columns, both, heatmaps, strict=False):
        column.caption(plain(each.name))
        column.html(each.prediction + heatmap)
        if each.explanation.notes:
            column.caption(plain(" ".join(each.explanation.notes)))
    st.html(legend)
    offer_texts(above.texts, texts)


def how_this_works(view: ClassifierView, above: Above) -> None:
    st.markdown(above.shown.study.model.description)
    st.markdown(Path(__file__).with_name("how_this_works.md").read_text("utf-8"))


PARTS: dict[str, tuple[str, Callable[[ClassifierView, Above], None]]] = {
    "inside": ("Inside the model", lambda view, above: show_diagram(above.shown.study)),
    "bars": ("Bar chart", bar_chart),
    "words": ("Word by word", word_by_word),
    "trust": ("Trust check", trust_check),
    "compare": ("Compare", compare),
    "how": ("How this works", how_this_works),
}


def part_picker(view: ClassifierView, classifier: Classifier) -> None:
    titles = {name: title for name, (title, _) in PARTS.items()}
    if not classifier.model.staged:
        del titles["inside"]
        if "inside" in view.more:
            view.more = tuple(name for name in view.more if name in titles)
    widgets.choice(view, "more", "More", titles, st.pills, label_visibility="collapsed", wrap=True)


def show_parts(view: ClassifierView, above: Above) -> None:
    """The part that was unfolded last comes first, where the visitor is looking."""
    for name in reversed(dict.fromkeys(view.more)):
        with st.container(key=f"part_{name}"):
            PARTS[name][1](view, above)
