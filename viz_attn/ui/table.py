"""The visitor's table: dropping it, choosing its columns, and a preview. All pages share it."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any

import pandas as pd
import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from viz_attn.errors import InputError
from viz_attn.files.decoding import WrongEncoding
from viz_attn.files.tables.columns import Column
from viz_attn.files.tables.grid import read_grid
from viz_attn.files.tables.layout import Layout, find_layout
from viz_attn.files.tables.table import Table, label_of, read_table, second_of, take, text_of
from viz_attn.loading import BUNDLED
from viz_attn.text.labels import names_of
from viz_attn.text.wording import counted
from viz_attn.ui import link, widgets
from viz_attn.ui.escaping import plain
from viz_attn.ui.link import Thing
from viz_attn.ui.share import things
from viz_attn.ui.uploads import show_problem, take_files
from viz_attn.ui.view import View, view_of

PREVIEW_ROWS, PREVIEW_CHARACTERS = 50, 300
CHOICES = ["encoding", "sheet", "header", "text", "second", "label"]


@dataclass(eq=False)
class Upload:
    """A file, how the visitor wants it read, and what that gave."""

    name: str
    data: bytes
    choices: dict[str, Any] = field(default_factory=dict)
    layout: Layout | None = None
    table: Table | None = None

    @classmethod
    def of(cls, file: UploadedFile) -> "Upload":
        upload = cls(file.name, file.getvalue())
        with suppress(WrongEncoding):  # which the visitor is then asked for
            upload.read()
        return upload

    def read(self) -> Layout:
        if self.layout is None:
            encoding, sheet, header = map(self.choices.get, CHOICES[:3])
            with st.spinner("Reading the table…"):
                grid = read_grid(self.name, self.data, encoding or None, sheet)
                self.layout = find_layout(grid, header)
        return self.layout

    def choose(self, name: str, value: Any) -> None:
        """A new way to read the file outdates the choices that rest on it."""
        self.choices[name], self.table = value, None
        if name in CHOICES[:3]:
            self.layout = None
            for later in CHOICES[CHOICES.index(name) + 1 :]:
                self.choices.pop(later, None)

    def showing(self, name: str, value: Any) -> dict[str, Any]:
        return widgets.showing(f"table/{id(self)}/{name}", value, partial(self.choose, name))


@dataclass
class TableView(View):
    table: Thing | None = None
    upload: Upload | None = None  # that it is from, unless it was shared


@cache
def example_table(language: str = "english") -> Table:
    return read_table(BUNDLED / f"{language}-reviews.csv")


def has_table() -> bool:
    """One that the visitor has dropped, or that their link shares."""
    return bool(things.settle(view_of(TableView), "table", "table"))


def drop_table() -> None:
    label = "Drop a table of texts: CSV, TSV, Excel, Parquet or JSON"
    take_files(label, "table", Upload.of, keep_upload)


def keep_upload(upload: Upload) -> bool:
    try:
        upload.read()
    except WrongEncoding as error:
        show_problem(error)
        encoding_box(upload)
        return False
    view_of(TableView).update(upload=upload, table=Thing("table", upload.name, None))
    return True


def settle_table(pairs: bool = False) -> Table | None:
    """The choice of columns, with a preview and notes. With `pairs` there may be a second text."""
    view, problem = view_of(TableView), None
    if not (thing := things.settle(view, "table", "table")):
        return None
    table, upload = thing.value, view.upload
    with st.expander(plain(thing.title), expanded=True, icon=":material/table:"):
        controls, preview = st.columns([2, 3], gap="medium")
        with controls:
            if upload:
                try:
                    choose_columns(upload, upload.read(), pairs)
                except InputError as error:
                    problem = str(error)
                more_options(upload, upload.layout)
                view.table = thing._replace(value=(table := upload.table))
                link.carry("table", view.table)
            else:  # only its chosen columns were shared
                st.markdown(plain(f"Shared with you: {table.summary}."))
                remove_button()
        with preview:
            show_preview(upload.layout if upload else None, table)
        if table:
            read = counted(len(table), "pair" if table.second_column else "text")
            st.caption(plain(" ".join([f"{read} read.", *table.notes])))
    if problem:
        show_problem(problem)
    return table


def choose_columns(upload: Upload, layout: Layout, pairs: bool) -> None:
    choices, problem = upload.choices, None
    text: Column | None = None
    label: Column | list[Column] | None = None
    labelled, paired = choices.get("label"), choices.get("second") if pairs else None
    second = second_of(layout, paired)
    if upload.table and upload.table.second_column != paired:
        upload.table = None
    try:
        wanted = labelled[0] if labelled and not labelled[1:] else labelled
        text = text_of(layout, choices.get("text"), wanted, second)
        label = label_of(layout, text, wanted, second)
        labelled = [label.name] if isinstance(label, Column) else labelled
    except InputError as error:
        problem = error
    filled = [column for column in layout.columns if column.count]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        names = [column.name for column in filled if not column.dated]
        st.selectbox("Text column", names, **upload.showing("text", text and text.name))
        if pairs:
            shown = upload.showing("second", paired)
            st.selectbox("Paired column", names, None, placeholder="None", **shown)
        st.multiselect(
            "Label column",
            [column.name for column in filled],
            placeholder="Choose" if problem else "No labels",
            help="Choose several if each marks one label with 0 or 1.",
            **upload.showing("label", labelled or []),
        )
        if problem and text and labelled is None:
            st.button("No labels", on_click=partial(upload.choose, "label", []))
    if problem:
        raise problem
    assert text
    upload.table = upload.table or take(layout, text, label, unlabelled=True, second=second)


def more_options(upload: Upload, layout: Layout | None) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.popover("More options", type="tertiary"):
            if layout and len(sheets := layout.grid.sheets) > 1:
                st.selectbox("Sheet", sorted(sheets), **upload.showing("sheet", sheets[0]))
            if not layout or layout.grid.decoded:
                encoding_box(upload)
            if layout and layout.grid.keys is None:
                shown = upload.showing("header", bool(layout.header))
                st.toggle("The first row names the columns", **shown)
        if layout is None:
            st.button("Undo my choices", type="tertiary", on_click=upload.choices.clear)
        remove_button()


def remove_button() -> None:
    remove = partial(view_of(TableView).update, table=None, upload=None)
    st.button("Remove", icon=":material/close:", type="tertiary", on_click=remove)


def encoding_box(upload: Upload) -> None:
    shown = upload.showing("encoding", upload.choices.get("encoding", ""))
    st.text_input("Encoding", placeholder="Such as cp1251 or shift_jis", **shown)


def text_columns(table: Table, places: Iterable[int]) -> dict[str, list[Any]]:
    """The beginnings of these texts, by the name of their column."""
    texts = [table.texts[at] if table.second_column else [table.texts[at]] for at in places]
    names = filter(None, [table.text_column, table.second_column])
    return {name: [text[i][:PREVIEW_CHARACTERS] for text in texts] for i, name in enumerate(names)}


def show_preview(layout: Layout | None, table: Table | None) -> None:
    """What was read; or, until the columns are settled, all of them."""
    rows = (table.rows if table else layout.numbers if layout else [])[:PREVIEW_ROWS]
    columns: dict[str, list[Any]] = {}
    if table:
        if table.labels:
            columns[", ".join(names_of(table.label_column))] = table.labels
        columns |= text_columns(table, range(min(len(table), PREVIEW_ROWS)))
    elif layout:
        for i, column in enumerate(layout.columns[:30]):
            columns[column.name] = [layout.row(number)[i] for number in rows]
    cells = {
        name: [", ".join(names_of(cell))[:PREVIEW_CHARACTERS] for cell in column[:PREVIEW_ROWS]]
        for name, column in columns.items()
    }
    st.dataframe(pd.DataFrame(cells, pd.Index(rows, name="Row")), height=122, row_height=28)
