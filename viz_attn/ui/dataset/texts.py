"""Some of a table's texts as heatmaps, a few at a time."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import compress
from weakref import ref

import streamlit as st

from viz_attn.arrays import IntArray
from viz_attn.charts import dataset as charts
from viz_attn.charts import text as draw
from viz_attn.charts.export.figure import caption_of
from viz_attn.charts.export.texts import Shown, Texts
from viz_attn.explain.study import Study
from viz_attn.files.tables.table import Table
from viz_attn.text.labels import names_of
from viz_attn.text.tokens import as_one
from viz_attn.text.wording import joined
from viz_attn.ui import export, link
from viz_attn.ui.dataset.picks import into, show_picks
from viz_attn.ui.dataset.view import Dataset
from viz_attn.ui.escaping import plain
from viz_attn.ui.memory import remembered
from viz_attn.ui.view import visitor

AT_ONCE = 5


def show_texts(
    name: str, data: Dataset, title: str, rows: Sequence[int] | IntArray, measure: str
) -> None:
    """`rows` are places in the table. `name` tells this list from the others on the page."""
    table, view, field = data.table, data.view, f"{name}_page"
    view.based_on((ref(table), ref(data.classifier), title), field)
    pages = range(max(1, -(-len(rows) // AT_ONCE)))
    page = link.settle(view, field, pages, ready=not data.waiting)  # or the rows are only a sample
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.markdown(f"**{plain(title)}**", width="stretch")
        if name == "cell" and view.cell:
            back = partial(view.update, cell=())
            st.button("All mistakes", icon=":material/undo:", type="tertiary", on_click=back)
        if pages[1:]:
            show_pager(name, into(view, field), page, len(rows))
    shown = [int(row) for row in rows[page * AT_ONCE : (page + 1) * AT_ONCE]]
    if not shown:
        return
    found = remembered(
        f"table {name} texts",
        (table, data.classifier, shown),
        lambda: data.classifier.explain_many([table.texts[row] for row in shown]),
    )
    pairs = zip(shown, found, strict=True)
    read = {row: Shown(Study(each), source_of(data, row)) for row, each in pairs if each}
    texts = Texts(list(read.values()), measure, lambda: [f"{title}."])
    html = cards(data, shown, list(read), texts)
    show_picks(f"{name}_texts", html, partial(open_text, table), event="open text")
    if read:
        export.offer(title, texts.figure)


def open_text(table: Table, row: int) -> None:
    if row in range(len(table)):
        text, second = table.texts[row] if table.second_column else (table.texts[row], "")
        visitor().update(text=text, second=second)
        st.switch_page("pages/classifier.py")


def show_pager(name: str, turn: Callable[[int], None], page: int, count: int) -> None:
    first, last = page * AT_ONCE + 1, min(count, (page + 1) * AT_ONCE)
    with st.container(horizontal=True, vertical_alignment="center", width="content"):
        st.caption(f"{first:,}–{last:,} of {count:,}", width="content")
        for label, to in {"Previous": page - 1, "Next": page + 1}.items():
            key, beyond = f"{name} {label}", not 0 <= to * AT_ONCE < count
            st.button(label, key, on_click=partial(turn, to), type="tertiary", disabled=beyond)


def source_of(data: Dataset, row: int) -> str:
    table = data.table
    about = [f"Row {table.rows[row]}"]
    if table.labels:
        names = ", ".join(names_of(table.labels[row]))
        about.append(f"labelled {names}" if names else "no label")
    learned = data.classifier.learned.among([table.texts[row]]).item()
    return caption_of(*about, *["learned from"] * learned)


def cards(data: Dataset, rows: list[int], read: list[int], view: Texts) -> str:
    """`read` are the rows in `view`. In the others, the model knows nothing."""
    parts = {}
    for row in rows:
        start = as_one(data.table.texts[row])[:300]
        parts[row] = charts.card(source_of(data, row), draw.skipped(start), row)
    heatmaps, legend = view.drawn() if read else ([], "")
    for row, each, heatmap in zip(read, view.shown, heatmaps, strict=True):
        e = each.explanation
        answer = f"predicted {draw.likeliest(e)}"
        if data.classifier.independent_labels and (e.probabilities > 0.5).sum() > 1:
            others = [*compress(e.class_names, e.probabilities > 0.5)]
            answer += f", with {joined([name for name in others if name != e.prediction])}"
        about = caption_of(each.name, answer, *[draw.UNCLEAR] * bool(e.unclear))
        parts[row] = charts.card(about, heatmap, row)
    return "".join(parts.values()) + legend
