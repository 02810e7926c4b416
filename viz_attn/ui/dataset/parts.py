"""What unfolds below the matrix. A folded part costs nothing."""

from collections.abc import Callable
from functools import partial
from itertools import islice
from pathlib import PurePath

import pandas as pd
import streamlit as st

from viz_attn.charts.dataset import Bar, bar_lists
from viz_attn.charts.export.dataset import bars_figure
from viz_attn.evaluation.predictions import added_cells, added_columns, as_csv, prediction_rows
from viz_attn.evaluation.reliance import Reliance
from viz_attn.evaluation.scores import Evaluation
from viz_attn.evaluation.trust_sample import TrustSample
from viz_attn.explain.study import title_of
from viz_attn.explain.trust import AGREES
from viz_attn.results.trust_check import Verdict
from viz_attn.ui import export, link, widgets
from viz_attn.ui.dataset.picks import into, show_picks
from viz_attn.ui.dataset.texts import show_texts
from viz_attn.ui.dataset.view import Dataset
from viz_attn.ui.memory import remembered
from viz_attn.ui.table import text_columns

CLASSES_AT_ONCE = 4
PREVIEW_ROWS = 200
VERDICTS: dict[Verdict, str] = {
    "yes": "Points at what matters",
    "partly": "Finds only part",
    "no": "Misses what matters",
    "undecided": "No few words decide",
    "too short": "Too short to tell",
}


def relied_words(data: Dataset, result: Evaluation) -> None:
    view, reliance = data.view, data.begin(Reliance)
    words = remembered("table words", (reliance, reliance.done), reliance.words)
    left, right = st.columns([2, 3], gap="large")
    with left:
        if len(words) > CLASSES_AT_ONCE:
            name = widgets.select(view, "words_for", "Class", list(words), result.class_names[0])
            words = {name: words[name]}
        found = {(name, each.word): each for name, all_ in words.items() for each in all_}
        whole = reliance not in data.waiting  # a sample may not have a link's word
        chosen = link.settle(view, "word", list(found) or [()], next(iter(found), ()), ready=whole)
        bars = {
            f"For {name}": [Bar(w.word, w.score, f"{len(w.rows):,}", (name, w.word)) for w in all_]
            for name, all_ in words.items()
        }
        show_picks("words", bar_lists(bars, "texts", chosen), into(view, "word"))
        reading = (
            "A bar is how hard a word pushes, on average, in the texts that got this answer. A word"
            " that has nothing to do with the answer is a shortcut that the model has learned."
        )
        st.caption(f"{reading} Click one to read its texts.")
        export.offer(PARTS["words"][0], partial(bars_figure, PARTS["words"][0], reading, bars))
    if chosen:
        name, word = chosen
        title = f"“{word}” in texts predicted {name}"
        title += f" (and in {others:,} more)" if (others := found[chosen].elsewhere) else ""
        with right:
            show_texts("word", data, title, found[chosen].rows, "contribution")


def trust_check(data: Dataset, result: Evaluation) -> None:
    summary = (sample := data.begin(TrustSample)).summary()
    given = [verdict for verdict in VERDICTS if verdict in summary.rows]
    first = "no" if "no" in given else given[0]
    chosen = link.settle(data.view, "verdict", given, first, ready=sample not in data.waiting)
    counts = [Bar(VERDICTS[v], summary.counts[v], str(summary.counts[v]), v) for v in given]
    html = bar_lists({"Attention": counts}, "texts", chosen)
    note = summary.sentence
    export.offer("Trust check", partial(bars_figure, "Trust check", note, {"Texts": counts}))
    if summary.falls:
        what, form = ("Score", "{:.2f}") if data.is_score else ("Probability", "{:.1%}")
        falls = [
            Bar(title_of(name), fall, form.format(fall).removesuffix("%"))
            for name, fall in summary.falls.items()
        ]
        html += bar_lists({"Without the top fifth by": falls}, "points lost")
        lost = {f"{what} lost without the top fifth": falls}
        export.offer("Deletion test", partial(bars_figure, "Deletion test", note, lost))
        note += f" The more {what.lower()} is lost, the better that method found what matters."
    if summary.tau is not None:
        note += f" Attention agrees with leave-one-out at a mean τ of {summary.tau:.2f}."
    if data.classifier.model.trained_to_agree:
        note += f" {AGREES}"
    left, right = st.columns([2, 3], gap="large")
    with left:
        show_picks("verdicts", html, into(data.view, "verdict"))
        st.caption(note)
    with right:
        show_texts("verdict", data, VERDICTS[chosen], summary.rows[chosen], "attention")


def predictions(data: Dataset, result: Evaluation) -> None:
    table, reliance = data.table, data.begin(Reliance)
    rows = dict(islice(added_cells(table, result, reliance.top_words), PREVIEW_ROWS))
    frame = pd.DataFrame(rows.values(), pd.Index(rows, name="row"), added_columns(table, result))
    for at, (name, texts) in enumerate(text_columns(table, result.rows[:PREVIEW_ROWS]).items()):
        frame.insert(at, name, texts)
    st.dataframe(frame, height=280)
    done = len(result.rows)
    with st.container(horizontal=True, vertical_alignment="center"):
        widgets.download(
            "Download predictions",
            lambda: as_csv(prediction_rows(table, result, reliance.top_words)),
            f"{PurePath(table.name.removesuffix('.gz')).stem}-predictions.csv",
            mime="text/csv",
        )
        note = f"The first {len(rows)} rows are shown. " if len(rows) < done else ""
        if min(done, reliance.done) < len(table):
            note += (
                f"So far the file has predictions for {done:,} of the {len(table):,} texts, and "
                f"top words for {min(done, reliance.done):,}."
            )
        st.caption(f"The file is your whole table, with these columns added. {note}")


PARTS: dict[str, tuple[str, Callable[[Dataset, Evaluation], None]]] = {
    "words": ("Words it relies on", relied_words),
    "trust": ("Trust check", trust_check),
    "predictions": ("Predictions", predictions),
}


def show_parts(data: Dataset, result: Evaluation) -> None:
    titles = {name: title for name, (title, _) in PARTS.items()}
    view = data.view
    chosen = widgets.choice(view, "more", "More", titles, st.pills, label_visibility="collapsed")
    for name in reversed(chosen):
        with st.container(key=f"part_{name}"):
            PARTS[name][1](data, result)
