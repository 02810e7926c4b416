"""The visitor's table: dropping it, choosing its columns, and a preview. All pages share it."""

from dataclasses import dataclass, field
from functools import cache
from typing import Any

import pandas as pd
import streamlit as st

from viz_attn.errors import InputError
from viz_attn.files.decoding import WrongEncoding
from viz_attn.files.tables.columns import Column
from viz_attn.files.tables.grid import read_grid
from viz_attn.files.tables.layout import Layout, find_layout
from viz_attn.files.tables.table import Table, label_of, read_table, take, text_of
from viz_attn.loading import BUNDLED
from viz_attn.text.labels import names_of
from viz_attn.text.wording import counted
from viz_attn.ui.escaping import plain
from viz_attn.ui.link import Thing
from viz_attn.ui.memory import remembered
from viz_attn.ui.share import things
from viz_attn.ui.uploads import drop_zone, forget

PREVIEW_ROWS, PREVIEW_CHARACTERS = 50, 300


@dataclass(eq=False)
class Upload:
    name: str
    data: bytes
    id: str
    choices: dict[str, Any] = field(default_factory=dict)  # Streamlit forgets them between pages
    latest: tuple[object, Layout] | None = None

    def layout(self) -> Layout:
        encoding, sheet, header = way = [*map(self.choices.get, ("encoding", "sheet", "header"))]
        if self.latest is None or self.latest[0] != way:
            with st.spinner("Reading the table…"):
                grid = read_grid(self.name, self.data, encoding or None, sheet)
                self.latest = way, find_layout(grid, header)
        return self.latest[1]

    def show(self, name: str, value: Any, *outdated: str) -> dict[str, Any]:
        """A widget's arguments: it shows this value, and a change makes other choices outdated."""
        key = f"table/{self.id}/{name}"

        def keep() -> None:
            self.choices[name] = st.session_state[key]
            for other in outdated:
                self.choices.pop(other, None)

        st.session_state[key] = value
        return {"key": key, "on_change": keep}


@cache
def example_table(language: str = "english") -> Table:
    return read_table(BUNDLED / f"{language}-reviews.csv")


def has_table() -> bool:
    """One that the visitor has dropped, or that their link shares."""
    if shared := things.receive("table", "table", current=things.held().get("table")):
        st.session_state["table"] = shared.value
    return "table" in st.session_state


def pick_table() -> Table | None:
    """The visitor's table, once it can be used. Problems are shown in place."""
    drop_table()
    return settle_table()


def drop_table() -> None:
    """The uploader. A file that can't be read leaves the earlier table as it was."""
    state = st.session_state
    file = drop_zone(
        "Drop a table of texts: CSV, TSV, Excel, Parquet or JSON",
        key=f"table file/{state.get('tables dropped', 0)}",
    )
    if file is None:
        return
    upload = remembered(
        "table file", file.file_id, lambda: Upload(file.name, file.getvalue(), file.file_id)
    )
    try:
        upload.layout()
    except InputError as error:
        show_problem(str(error))
        if isinstance(error, WrongEncoding):
            encoding_box(upload)
        return
    state["table"], state["tables dropped"] = upload, state.get("tables dropped", 0) + 1
    forget([file])
    st.rerun()  # with an empty uploader, ready for the next table


def settle_table() -> Table | None:
    """The choice of columns, with a preview and notes on what was read."""
    if not has_table():
        return None
    upload: Upload | Table = st.session_state["table"]
    table = layout = problem = None
    with st.expander(plain(upload.name), expanded=True, icon=":material/table:"):
        controls, preview = st.columns([2, 3], gap="medium")
        with controls:
            if isinstance(upload, Table):  # only its chosen columns were shared
                table = upload
                st.markdown(plain(f"Shared with you: {table.summary}."))
                remove_button()
            else:
                try:
                    layout = upload.layout()
                    table = choose_columns(upload, layout)
                except InputError as error:
                    problem = str(error)
                more_options(upload, layout)
        things.hold("table", Thing("table", upload.name, table))
        if layout or table:
            with preview:
                show_preview(layout, table)
        if table:
            st.caption(plain(" ".join([f"{counted(len(table), 'text')} read.", *table.notes])))
    if problem:
        show_problem(problem)
    return table


def choose_columns(upload: Upload, layout: Layout) -> Table:
    choices, problem = upload.choices, None
    text: Column | None = None
    label: Column | list[Column] | None = None
    labelled = choices.get("label")
    try:
        wanted = labelled[0] if labelled and not labelled[1:] else labelled
        text = text_of(layout, choices.get("text"), wanted)
        label = label_of(layout, text, wanted)
        labelled = [label.name] if isinstance(label, Column) else labelled
    except InputError as error:
        problem = error
    filled = [column for column in layout.columns if column.count]
    with st.container(horizontal=True):
        names = [column.name for column in filled if not column.dated]
        st.selectbox("Text column", names, **upload.show("text", text and text.name))
        st.multiselect(
            "Label column",
            [column.name for column in filled],
            placeholder="Choose" if problem else "No labels",
            help="Choose several if each marks one label with 0 or 1.",
            **upload.show("label", labelled or []),
        )
        if problem and text and labelled is None:
            st.button("No labels", on_click=choices.update, kwargs={"label": []})
    if problem:
        raise problem
    assert text
    return remembered("table", (layout, text, label), lambda: take(layout, text, label, True))


def more_options(upload: Upload, layout: Layout | None) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.popover("More options", type="tertiary"):
            if layout and len(sheets := layout.grid.sheets) > 1:
                shown = upload.show("sheet", sheets[0], "text", "label", "header")
                st.selectbox("Sheet", sorted(sheets), **shown)
            if not layout or layout.grid.decoded:
                encoding_box(upload)
            if layout and layout.grid.keys is None:
                shown = upload.show("header", bool(layout.header), "text", "label")
                st.toggle("The first row names the columns", **shown)
        if layout is None:
            st.button("Undo my choices", type="tertiary", on_click=upload.choices.clear)
        remove_button()


def remove_button() -> None:
    st.button("Remove", icon=":material/close:", type="tertiary", on_click=remove_table)


def encoding_box(upload: Upload) -> None:
    shown = upload.show("encoding", upload.choices.get("encoding", ""), "text", "label")
    st.text_input("Encoding", placeholder="Such as cp1251 or shift_jis", **shown)


def show_preview(layout: Layout | None, table: Table | None) -> None:
    """What was read; or, until the columns are settled, all of them."""
    if table:
        rows, columns = table.rows, {table.text_column: table.texts}
        if table.labels:
            labels = [", ".join(names_of(label)) for label in table.labels[:PREVIEW_ROWS]]
            columns = {", ".join(names_of(table.label_column)): labels} | columns
    else:
        assert layout
        rows = layout.numbers[:PREVIEW_ROWS]
        columns = {
            column.name: [layout.row(number)[i] for number in rows]
            for i, column in enumerate(layout.columns[:30])
        }
    cells = {
        name: [cell[:PREVIEW_CHARACTERS] for cell in column[:PREVIEW_ROWS]]
        for name, column in columns.items()
    }
    frame = pd.DataFrame(cells, pd.Index(rows[:PREVIEW_ROWS], name="Row"))
    st.dataframe(frame, height=122, row_height=28)


def show_problem(message: str) -> None:
    st.error(plain(message), icon=":material/error:")


def remove_table() -> None:
    st.session_state.pop("table", None)
    things.hold("table", None)
    kept = st.session_state.get("remembered", {})
    for slot in [slot for slot in kept if slot.startswith("table")]:
        del kept[slot]
