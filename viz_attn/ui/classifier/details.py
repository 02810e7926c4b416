"""What unfolds below the heatmap. A folded part costs nothing.

Altair and pandas are imported where they are used, so that the first page need not wait for them.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import streamlit as st

from viz_attn.charts.export.figure import Figure
from viz_attn.charts.export.texts import Shown, Texts
from viz_attn.errors import InputError
from viz_attn.explain.study import MEASURES, title_of
from viz_attn.ui import classifiers, export, link
from viz_attn.ui.classifier.exports import offer_comparison
from viz_attn.ui.classifier.studies import get_check, get_scores, get_study
from viz_attn.ui.escaping import plain


def bar_chart(shown: Shown, measure: str) -> None:
    from viz_attn.charts import classifier as charts

    e, row = shown.explanation, MEASURES[measure]
    labels, unit = (e.words, "Word") if row.of_words else (e.tokens, "Token")
    chart, note = charts.bars(labels, shown.study.measured(measure).values, unit, row.title)
    st.vega_lite_chart(spec=chart, width="stretch")
    if note:
        st.caption(note)
    about = f"{row.title}, as bars", " ".join([f"{shown.headline}.", note, *shown.notes])
    export.offer("Bar chart", partial(Figure.of_chart, *about, chart, "position", "label", "value"))


def word_by_word(shown: Shown, measure: str) -> None:
    import pandas as pd

    study = shown.study
    names = study.at_hand(measure)
    columns = {title_of(name): study.scores(name) for name in names}
    table = pd.DataFrame({"Word": study.explanation.words} | columns)
    numbers = dict.fromkeys(columns, st.column_config.NumberColumn(format="%.4f"))
    st.dataframe(table.rename_axis("Position"), column_config=numbers)
    notes = [study.measured(name).total for name in names]
    if not study.quick:
        notes += ["On a text this long, a slower measure is listed only while it colours the text."]
    st.caption(" ".join(filter(None, notes)))


def trust_check(shown: Shown, measure: str) -> None:
    from viz_attn.charts import classifier as charts

    check = get_check(study := shown.study)
    if not check.curves:
        st.caption("The deletion test needs at least five words.")
        return
    chart = charts.deletion_curves(check, in_margin=study.explanation.confidence > 0.98)
    st.altair_chart(chart)
    title, columns = "Trust check", ("method", "deleted", "probability", "margin")
    verdict = [] if study.explanation.mostly_unknown else [check.sentence, check.remark]
    caption = " ".join([f"{shown.headline}.", *verdict, *shown.notes])
    export.offer(title, partial(Figure.of_chart, title, caption, chart, *columns))
    note = (
        f"What is left of {plain(study.explanation.prediction)} as each method's top words are"
        " deleted. The sooner a line drops, the better that method found what matters. The verdict"
        " is read at the upright line, where a fifth of the words is gone."
    )
    if not study.quick:
        note += " The text is long, so the slow methods are left out."
    if check.tau is not None:
        sample = (
            ""
            if check.tau_words == check.word_count
            else f", on {check.tau_words} words drawn at random"
        )
        note += (
            f" Attention agrees with leave-one-out at τ = {check.tau:.2f}{sample}."
            " On one short text that is mostly noise, so the verdict doesn't use it."
        )
    st.caption(note)


def compare(shown: Shown, measure: str) -> None:
    first = st.session_state["classifier"]
    other = "english-raffel" if first == "english" else first
    model_key = classifiers.bind_classifier("other_model", other, f"other_model/{first}")
    names = classifiers.titles()
    with st.container(horizontal=True):
        name = st.selectbox(
            "Second model", names, format_func=names.__getitem__, key=model_key, width=280
        )
        text = st.text_input(
            "Second text", placeholder="The same text", live=True, key=link.bind("other_text", "")
        )
    columns, both = st.columns(2, border=True), [shown]
    label = st.session_state.get("/label") or None if name == first else None
    try:
        study = get_study(classifiers.get_classifier(name), text or shown.explanation.text, label)
        get_scores(study, measure)
    except InputError as error:
        columns[1].text(str(error))
    else:
        both.append(
            Shown(study, names[name])
            if text
            else Shown(study, names[name], shown.text, shown.struck)
        )
    view = Texts(both, measure)
    heatmaps, legend = view.drawn()
    for column, each, heatmap in zip(columns, both, heatmaps, strict=False):
        column.caption(plain(each.name))
        column.html(each.prediction + heatmap)
        if each.explanation.notes:
            column.caption(plain(" ".join(each.explanation.notes)))
    st.html(legend)
    offer_comparison(view)


def how_this_works(shown: Shown, measure: str) -> None:
    st.markdown(shown.study.model.description)
    st.markdown(Path(__file__).with_name("how_this_works.md").read_text("utf-8"))


PARTS: dict[str, tuple[str, Callable[[Shown, str], None]]] = {
    "bars": ("Bar chart", bar_chart),
    "words": ("Word by word", word_by_word),
    "trust": ("Trust check", trust_check),
    "compare": ("Compare", compare),
    "how": ("How this works", how_this_works),
}


def part_picker() -> list[str]:
    key = link.bind("more", ["bars"], lambda names: set(names) <= set(PARTS))
    return st.pills(
        "More",
        PARTS,
        selection_mode="multi",
        format_func=lambda name: PARTS[name][0],
        key=key,
        label_visibility="collapsed",
    )


def show_parts(names: list[str], shown: Shown, measure: str) -> None:
    """The part that was unfolded last comes first, where the visitor is looking."""
    for name in reversed(dict.fromkeys(names)):
        with st.container(key=f"part_{name}"):
            PARTS[name][1](shown, measure)
