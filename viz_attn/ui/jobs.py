"""Long work in a thread of its own, so that it outlives the run, and the page, that began it."""

import logging
import threading
from collections.abc import Callable
from contextvars import copy_context
from functools import partial

import streamlit as st
from streamlit.runtime import get_instance
from streamlit.runtime.scriptrunner import get_script_run_ctx

from viz_attn.errors import InputError
from viz_attn.ui.escaping import plain

STEADY = '<style>[data-stale="true"] { opacity: 1 !important }</style>'  # or a slow poll blinks


class Stopped(Exception):
    pass


class Job(threading.Thread):
    """`work` is given the job, to report to. It has no session, so it must not call Streamlit."""

    def __init__(self, title: str, work: Callable[["Job"], object], status: str = "") -> None:
        super().__init__(name=title, daemon=True)
        self.work, self.share, self.status = work, 0.0, status
        self.stopping, self.problem = False, ""
        self.attended: Callable[[], bool] = lambda: True  # whether its visitor is still connected
        if context := get_script_run_ctx(suppress_warning=True):
            self.attended = partial(get_instance().is_active_session, context.session_id)

    def run(self) -> None:
        try:
            copy_context().run(self.work, self)  # so that what it borrows ends with it
        except Stopped:
            pass
        except InputError as error:
            self.problem = str(error)
        except Exception:  # no page is waiting for this thread, so nothing else would report it
            logging.getLogger(__name__).exception("%s failed.", self.name)
            self.problem = f"{self.name} failed. The server's log says why."
        finally:
            del self.work  # and all that it holds

    def report(self, share: float, status: str) -> None:
        """Say how far the work is, from 0 to 1. If it was asked to stop, it ends here."""
        self.share, self.status = min(share, 1), status
        if self.stopping:
            raise Stopped

    def stop(self) -> None:
        self.stopping = True


@st.fragment(run_every=0.5)
def watch(job: Job, details: Callable[[], object] = lambda: None) -> None:
    """Progress and Stop, for a job that is alive. Only this polls, and its end reruns the page."""
    if not job.is_alive():
        st.rerun()
    st.html(STEADY)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.progress(job.share, "Stopping…" if job.stopping else plain(job.status))
        st.button("Stop", icon=":material/stop:", on_click=job.stop, disabled=job.stopping)
    details()
