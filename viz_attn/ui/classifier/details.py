"""What unfolds below the heatmap. A folded part costs nothing.

Altair and pandas are imported where they are used, so that the first page need not wait for them.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import streamlit as st

from viz_attn.charts import text as draw
from viz_attn.charts.export.figure import Figure
from viz_attn.charts.export.texts import Shown
from viz_attn.errors import InputError
from viz_attn.explain.study import MEASURES, Study
from viz_attn.results.explanation import Explanation
from viz_attn.ui import classifiers, export, link
from viz_attn.ui.classifier.exports import offer_comparison
from viz_attn.ui.classifier.studies import get_check, get_scores, get_study
from viz_attn.ui.escaping import plain


def bar_chart(study: Study, measure: str) -> None:
    from viz_attn.charts import classifier as charts

    explanation = study.explanation
    if measure == "leave_one_out":  # whole words are left out, so their pieces have no values
        chart = charts.bars(explanation.words, study.scores(measure), "Word", MEASURES[measure])
    else:
        values = explanation.attention if measure == "attention" else explanation.contributions
        if measure == "integrated_gradients":
            values = study.integrated_gradients().values
        chart = charts.bars(explanation.tokens, values, "Token", MEASURES[measure])
    st.vega_lite_chart(spec=chart)
    about = f"{MEASURES[measure]}, as bars", Shown(study).headline
    export.offer("Bar chart", partial(Figure.of_chart, *about, chart, "position", "label", "value"))


def word_by_word(study: Study, measure: str) -> None:
    import pandas as pd

    e = study.explanation
    shown = [m for m in MEASURES if study.quick or m in ("attention", "contribution", measure)]
    table = pd.DataFrame({"Word": e.words} | {MEASURES[m]: study.scores(m) for m in shown})
    numbers = {MEASURES[m]: st.column_config.NumberColumn(format="%.4f") for m in shown}
    st.dataframe(table.rename_axis("Position"), column_config=numbers)
    parts = {"the words": e.contributions.sum(), "padding": e.padding_contribution}
    parts |= {"biases": e.bias, "left over": e.leftover}
    terms = ", ".join(f"{name} {value:+.2f}" for name, value in parts.items() if abs(value) > 0.005)
    note = f"Contributions add up to the margin of {e.margin:.2f}: {terms}."
    if "integrated_gradients" in shown:
        path = study.integrated_gradients()
        note += f" Integrated gradients add up to within {path.error:.1%} in {path.steps} steps."
    if not study.quick:
        note += " On a text this long, a slower measure is listed only while it colours the text."
    st.caption(note)


def trust_check(study: Study, measure: str) -> None:
    from viz_attn.charts import classifier as charts

    check = get_check(study)
    if not check.curves:
        st.caption("The deletion test needs at least five words.")
        return
    chart = charts.deletion_curves(check, in_margin=study.explanation.confidence > 0.98)
    st.altair_chart(chart)
    title, columns = "Trust check", ("method", "deleted", "probability", "margin")
    export.offer(title, partial(Figure.of_chart, title, check.sentence, chart, *columns))
    note = (
        f"What is left of {plain(study.explanation.prediction)} as each method's top words are"
        " deleted. The sooner a line drops, the better that method found what matters. The verdict"
        " is read at the upright line, where a fifth of the words is gone."
    )
    if not study.quick:
        note += " The text is long, so the two slow methods are left out."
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


def compare(study: Study, measure: str) -> None:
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
    columns, studies = st.columns(2, border=True), [study]
    classifier = classifiers.get_classifier(name)
    label = study.label if classifier is study.classifier else None
    try:
        studies.append(get_study(classifier, text or study.explanation.text, label))
    except InputError as error:
        columns[1].text(str(error))
    values = [get_scores(each, measure) for each in studies]
    top, pictures, shown = draw.top_of(*values), [], []
    for column, title, each, scores in zip(columns, (first, name), studies, values, strict=False):
        pictures.append(draw.heatmap(each.explanation, scores, top))
        shown.append(Shown(each, names[title] + padding_note(each.explanation)))
        column.caption(plain(shown[-1].name))
        column.html(draw.prediction(each.explanation) + pictures[-1])
    reading = "One scale for both. " + draw.READING[measure].format("its prediction")
    st.html(draw.legend(reading, top, measure != "attention", *pictures))
    offer_comparison(shown, measure)


def padding_note(explanation: Explanation) -> str:
    share = explanation.padding_attention
    return f" · {draw.percent(share)} of its attention went to padding" if share else ""


def how_this_works(study: Study, measure: str) -> None:
    scores = {
        "raffel": (r"\tanh(h_t \cdot W + b_t)", "h_t"),
        "key_query": (r"(h_t W + b) \cdot q", "h_t W + b"),
        "context": (r"\tanh(h_t W + b) \cdot u", "h_t"),
    }
    score, value = scores[study.classifier.network.architecture.pooling]
    page = Path(__file__).with_name("how_this_works.md").read_text("utf-8")
    st.markdown(page.replace("SCORE", score).replace("VALUE", value))


PARTS: dict[str, tuple[str, Callable[[Study, str], None]]] = {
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


def show_parts(names: list[str], study: Study, measure: str) -> None:
    """The part that was unfolded last comes first, where the visitor is looking."""
    for name in reversed(dict.fromkeys(names)):
        with st.container(key=f"part_{name}"):
            PARTS[name][1](study, measure)
