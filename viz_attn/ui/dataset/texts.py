"""Some of a table's texts as heatmaps, a few at a time."""

from collections.abc import Sequence

import streamlit as st

from viz_attn.arrays import IntArray
from viz_attn.charts import dataset as charts
from viz_attn.charts import text as draw
from viz_attn.charts.export.figure import caption_of
from viz_attn.charts.export.texts import Shown, Texts
from viz_attn.explain.study import Study
from viz_attn.text.labels import names_of
from viz_attn.ui import export, link
from viz_attn.ui.dataset.picks import show_picks
from viz_attn.ui.dataset.work import Work
from viz_attn.ui.escaping import plain
from viz_attn.ui.memory import remembered
from viz_attn.ui.text_box import set_text

AT_ONCE = 5


def show_texts(
    name: str, work: Work, title: str, rows: Sequence[int] | IntArray, measure: str
) -> None:
    """`rows` are places in the table. `name` tells this list from the others on the page."""
    table, pages = work.table, -(-len(rows) // AT_ONCE)
    place = remembered(f"table {name} page", (table, work.classifier, title), lambda: {"page": 0})
    if all(job.finished for job in work.wanted):  # until then, the rows are only a sample
        linked = link.take(f"{name}_page", int, range(max(1, pages)))
        place["page"] = place["page"] if linked is None else linked
    page = min(place["page"], max(0, pages - 1))
    link.show(f"{name}_page", page)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.markdown(f"**{plain(title)}**", width="stretch")
        if pages > 1:
            show_pager(name, place, page, len(rows))
    shown = [int(row) for row in rows[page * AT_ONCE : (page + 1) * AT_ONCE]]
    if not shown:
        return
    found = remembered(
        f"table {name} texts",
        (table, work.classifier, shown),
        lambda: work.classifier.explain_many([table.texts[row] for row in shown]),
    )
    read = {
        row: Shown(Study(e), source_of(work, row)) for row, e in zip(shown, found, strict=True) if e
    }
    view = Texts(list(read.values()), measure, lambda: [f"{title}."])
    opened = show_picks(f"{name}_texts", cards(work, shown, list(read), view))
    if read:
        export.offer(title, view.figure)
    if opened in shown:
        set_text(table.texts[opened])
        st.switch_page("pages/classifier.py")


def show_pager(name: str, place: dict[str, int], page: int, count: int) -> None:
    first, last = page * AT_ONCE + 1, min(count, (page + 1) * AT_ONCE)
    with st.container(horizontal=True, vertical_alignment="center", width="content"):
        st.caption(f"{first:,}–{last:,} of {count:,}", width="content")
        for label, to in {"Previous": page - 1, "Next": page + 1}.items():
            st.button(
                label,
                key=f"{name} {label}",
                type="tertiary",
                disabled=not 0 <= to * AT_ONCE < count,
                on_click=place.update,
                kwargs={"page": to},
            )


def source_of(work: Work, row: int) -> str:
    table = work.table
    about = [f"Row {table.rows[row]}"]
    if table.labels:
        names = ", ".join(names_of(table.labels[row]))
        about.append(f"labelled {names}" if names else "no label")
    learned = work.classifier.learned.among([table.texts[row]]).item()
    return caption_of(*about, *["learned from"] * learned)


def cards(work: Work, rows: list[int], read: list[int], view: Texts) -> str:
    """`read` are the rows in `view`. In the others, the model knows nothing."""
    parts = {
        row: charts.card(source_of(work, row), draw.skipped(work.table.texts[row][:300]), row)
        for row in rows
    }
    heatmaps, legend = view.drawn() if read else ([], "")
    for row, each, heatmap in zip(read, view.shown, heatmaps, strict=True):
        about = caption_of(each.name, f"predicted {draw.headline(each.explanation)}")
        parts[row] = charts.card(about, heatmap, row)
    return "".join(parts.values()) + legend
