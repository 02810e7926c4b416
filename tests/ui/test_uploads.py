import pytest
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.testing.v1 import AppTest


def page():
    import streamlit as st

    from viz_attn import InputError
    from viz_attn.ui.uploads import take_files

    state = st.session_state

    def read(*files):
        state["reads"] = state.get("reads", 0) + 1
        text = b"".join(file.getvalue() for file in files).decode()
        if "bad" in text or not text.endswith("."):
            raise InputError(f"Can't read {text}")
        return text

    def keep(text):
        if text == "odd." and not st.button("It is right"):
            return False
        state["kept"] = text

    if state.get("shown", True):
        take_files("Drop", "files", read, keep, accept_multiple_files=True)


@pytest.fixture
def app():
    return AppTest.from_function(page, default_timeout=60).run()


@pytest.fixture
def freed(monkeypatch):
    ids = []
    monkeypatch.setattr(MemoryUploadedFileManager, "remove_file", lambda _, __, id: ids.append(id))
    return ids


def drop(app, text):
    """Beside the files that lie there, as in a browser. AppTest's own would take their place."""
    place = app.file_uploader[0]
    place._files = place._get_files_to_register()
    assert not place.upload("file.txt", text.encode()).run().exception


def test_files_that_are_kept_are_freed_and_leave_the_place_empty(app, freed):
    drop(app, "good.")
    assert (app.session_state["kept"], len(freed), app.file_uploader[0].value) == ("good.", 1, [])


def test_a_refusal_is_read_once_and_leaves_what_was_open(app):
    drop(app, "good.")
    drop(app, "bad")
    assert "read bad" in app.run().error[0].value
    assert (app.session_state["kept"], app.session_state["reads"]) == ("good.", 2)


@pytest.mark.parametrize(("first", "kept"), [("half ", "half good."), ("bad", "good.")])
def test_new_files_complete_or_replace_those_that_were_refused(app, freed, first, kept):
    drop(app, first)
    drop(app, "good.")
    assert (app.session_state["kept"], len(freed), len(app.error)) == (kept, 2, 0)


def test_files_wait_for_the_answer_to_a_question(app, freed):
    drop(app, "odd.")
    assert "kept" not in app.session_state and not freed
    app.button[0].click().run()
    assert (app.session_state["kept"], app.session_state["reads"], len(freed)) == ("odd.", 1, 1)


def test_refused_files_that_were_left_behind_on_a_page_are_freed(app, freed):
    drop(app, "bad")
    for shown in (False, True):
        app.session_state["shown"] = shown
        app.run()
    assert len(freed) == 1 and not app.error


def test_with_uploads_off_there_is_no_place_to_drop(monkeypatch):
    monkeypatch.setenv("VIZ_ATTN_UPLOADS", "0")
    app = AppTest.from_function(page, default_timeout=60).run()
    assert not app.file_uploader and "switched off" in app.caption[0].value
