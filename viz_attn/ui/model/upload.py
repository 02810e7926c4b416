"""The place to drop files, and the sample that stands in until someone does."""

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import regex
import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from viz_attn.errors import InputError
from viz_attn.files.isolated import read_files
from viz_attn.files.saved import saved_config
from viz_attn.keras_import.found_model import Draft
from viz_attn.keras_import.questionnaire import Workbench
from viz_attn.keras_import.words import SpareRows
from viz_attn.loading import BUNDLED, open_contents
from viz_attn.ui.engine import ON_ITS_WAY, wait_for_keras
from viz_attn.ui.memory import remembered
from viz_attn.ui.uploads import drop_zone, forget

SAMPLE = BUNDLED / "sample.zip"


def uploader() -> Workbench | None:
    """The visitor's latest model that could be read. Bad files leave it as it was."""
    state = st.session_state
    files = drop_zone(
        "Drop a Keras model with its vocabulary, loose or zipped",
        accept_multiple_files=True,
        key=f"files/{state.get('uploads', 0)}",
    )
    if files is None:
        return state.get("workbench")
    outcome = st.container()
    with st.container(horizontal=True, vertical_alignment="center", key="formats"):
        st.caption(
            "Weights: .keras, .h5, a checkpoint or a SavedModel. Vocabulary: Tokenizer JSON, a "
            "word index or vocab.txt. Files are read as data, and only you can see them.",
            width="stretch",
        )
        st.download_button(
            "Download a sample",
            SAMPLE.read_bytes,
            SAMPLE.name,
            on_click="ignore",
            type="tertiary",
            icon=":material/download:",
        )
    with outcome:
        ids = [file.file_id for file in files]
        if (found := remembered("upload", ids, lambda: attempt(files))) and accept(found):
            state["workbench"], state["uploads"] = found, state.get("uploads", 0) + 1
            forget(files)
            st.rerun()  # with an empty uploader, ready for the next model
    return state.get("workbench")


def attempt(files: Sequence[UploadedFile]) -> Workbench | str | None:
    """The files as a model, or why not. New files may complete earlier ones, or replace them."""
    earlier = st.session_state.get("refused_files", [])
    new = [file for file in files if file.file_id not in earlier]
    problems = []
    for group in [files, new] if 0 < len(new) < len(files) else [files] if files else []:
        try:
            with st.spinner("Reading the files…"):
                return open_files(group)
        except InputError as error:
            problems.append(str(error))
    st.session_state["refused_files"] = [file.file_id for file in files]
    return "\n\n".join(dict.fromkeys(problems)) or None


def open_files(files: Sequence[UploadedFile]) -> Workbench:
    with tempfile.TemporaryDirectory(prefix="viz-attn-") as folder:
        paths = []
        for number, file in enumerate(files):
            name = regex.sub(r'.*[/\\]|[\p{C}<>:"|?*]', "", file.name).lstrip(".") or "file"
            paths.append(Path(folder, str(number), name))
            paths[-1].parent.mkdir()
            try:
                paths[-1].write_bytes(file.getvalue())
            except OSError as error:
                raise InputError(f"{name[:100]} can't be stored: {error.strerror}.") from error
        contents = read_files(paths)
    if saved_config(contents, "BiRNNAttention"):  # any other shows its questions without Keras
        wait_for_keras()
    return Workbench(contents.source.split("/")[0].removesuffix(".index"), open_contents(contents))


def accept(found: Workbench | str) -> bool:
    if isinstance(found, str):
        show_problem(found)
        return False
    if isinstance(found.opened, Draft):
        try:
            found.opened.check_vocabulary({})
        except SpareRows as error:
            show_problem(str(error).partition(" If the embedding")[0])
            if not st.button("It is the right one: the embedding has spare rows"):
                return False
            found.answers["spare_rows"] = True
    return True


def show_problem(message: str) -> None:
    prose, found, code = message.partition("import pickle\n")
    with st.container(border=True, horizontal=True, key="problem"):
        st.markdown(":red[:material/error:]", width="content")
        with st.container():
            st.text(prose.strip())
            if found:
                st.code((found + code).partition("\n\n")[0], "python")


def sample() -> Workbench:
    wait_for_keras()
    return opened_sample()


@st.cache_resource(show_spinner=ON_ITS_WAY)
def opened_sample() -> Workbench:
    """Shared by all visitors, so nothing on the page may change it."""
    draft = Draft.of(read_files([SAMPLE]))
    answers = {"padding": "post", "truncating": "pre", "attention_skips_padding": False}
    model = draft.build(answers | {"class_names": ["negative", "positive"]})
    return Workbench(
        SAMPLE.name, draft, answers, built=((answers, []), replace(model, unchecked=False))
    )
