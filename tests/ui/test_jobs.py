import threading
import weakref

import pytest
from streamlit.testing.v1 import AppTest

from viz_attn import InputError
from viz_attn.ui.jobs import Job


def page():
    import streamlit as st

    from viz_attn.ui.jobs import watch

    if (job := st.session_state["job"]).is_alive():
        watch(job, lambda: st.text("details"))


def test_a_job_shows_its_progress_as_plain_text_until_it_is_stopped():
    reported, go_on, after = threading.Event(), threading.Event(), []

    def work(job):
        job.report(0.25, "*a*.csv")
        reported.set()
        go_on.wait()
        job.report(0.5, "")
        after.append("went on")

    app = AppTest.from_function(page, default_timeout=60)
    job = app.session_state["job"] = Job("Counting", work)
    job.start()
    reported.wait()
    [bar] = app.run().get("progress")
    assert (bar.proto.value, bar.proto.text, app.text[0].value) == (25, r"\*a\*\.csv", "details")
    assert app.button[0].click().run().button[0].disabled
    go_on.set()
    job.join()
    assert not (after or job.problem or app.run().button)


@pytest.mark.parametrize(
    ("error", "problem"),
    [
        (InputError("Diverged."), "Diverged."),
        (OSError("/a/private/path"), "Counting failed. The server's log says why."),
    ],
)
def test_a_failure_becomes_a_sentence(error, problem):
    def work(job):
        raise error

    job = Job("Counting", work)
    job.run()
    assert job.problem == problem


def test_a_job_that_has_ended_lets_go_of_its_work():
    job = Job("Counting", lambda job: None)
    work = weakref.ref(job.work)
    job.run()
    assert work() is None
