"""The place to drop files, and the sample that stands in until someone does."""

from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path

import regex
import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from viz_attn.errors import InputError
from viz_attn.explain.classifier import Classifier
from viz_attn.files.isolated import read_files
from viz_attn.files.writing import scratch
from viz_attn.hub.folders import are_transformers
from viz_attn.hub.loading import read_classifier
from viz_attn.keras_import.imported import ImportedClassifier
from viz_attn.keras_import.questionnaire import Questionnaire
from viz_attn.loading import BUNDLED, open_contents
from viz_attn.ui.engine import ON_ITS_WAY, wait_for_keras
from viz_attn.ui.link import Thing
from viz_attn.ui.model.view import ModelView
from viz_attn.ui.uploads import show_problem, take_files
from viz_attn.ui.widgets import download

SAMPLE = BUNDLED / "sample.zip"
FORMATS = """
**Keras:** `.keras`, `.h5`, a checkpoint or a SavedModel, with its vocabulary: a Tokenizer, a word
index or `vocab.txt`.

**Hugging Face:** what `save_pretrained` wrote for a classifier, with its tokenizer.

They may be loose or zipped.
"""


def uploader(view: ModelView) -> None:
    label = "Drop the files of a model that you built with Keras or Hugging Face, two popular tools"
    take_files(label, "files", open_files, partial(keep, view), accept_multiple_files=True)
    with st.container(horizontal=True, vertical_alignment="center", key="formats"):
        st.caption("Your files are never run as code, and only you can see them.", width="stretch")
        st.popover("Which files?", type="tertiary").markdown(FORMATS)
        download("Download a sample", SAMPLE.read_bytes, SAMPLE.name, type="tertiary")


def open_files(*files: UploadedFile) -> Questionnaire:
    with scratch() as folder:
        paths = []
        for number, file in enumerate(files):
            name = regex.sub(r'.*[/\\]|[\p{C}<>:"|?*]', "", file.name).lstrip(".") or "file"
            paths.append(folder / str(number) / name)
            paths[-1].parent.mkdir()
            try:
                paths[-1].write_bytes(file.getvalue())
            except OSError as error:
                raise InputError(f"{name[:100]} can't be stored: {error.strerror}.") from error
        if are_transformers(paths):
            return open_transformer(paths)
        contents = read_files(paths)
    wait_for_keras()  # the shapes of a graph's layers are found by it
    name = contents.source.split("/")[0].removesuffix(".index")
    return Questionnaire(name, open_contents(contents), files=[path.name for path in paths])


def open_transformer(paths: list[Path]) -> Questionnaire:
    """A browser hands over a folder's files without their folders, so each name must be alone."""
    names = [path.name for path in paths]
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(
            f"There is more than one {twice[0]}, as in a folder with checkpoints. Drop only one "
            "model's files, or zip the folder."
        )
    wait_for_keras()
    name = paths[0].stem if len(paths) == 1 else "Your model"
    return Questionnaire(name, read_classifier(paths), files=names)


def keep(view: ModelView, form: Questionnaire) -> bool:
    if isinstance(opened := form.opened, ImportedClassifier) and (
        doubt := opened.words.spare_rows(0, opened.contents.source)
    ):
        show_problem(doubt)
        if not st.button("It is the right one: the embedding has spare rows"):
            return False
        form.answers["spare_rows"] = True
    view.update(form=form, model=Thing("classifier", form.name, None), refills=view.refills + 1)
    view.update(examples=(), names="", problem="", x=None, keys=None, values=None)
    return True


@st.cache_resource(show_spinner=ON_ITS_WAY)
def sample() -> tuple[Questionnaire, Classifier]:
    """Shared by all visitors, so nothing on the page may change it."""
    imported = ImportedClassifier.of(read_files([SAMPLE]))
    settings = {"padding": "post", "truncating": "pre", "attention_skips_padding": False}
    named = replace(imported.build(settings), class_names=("negative", "positive"), unchecked=False)
    return Questionnaire(SAMPLE.name, imported), named
