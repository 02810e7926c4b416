"""The long work on a table. The page shows what is done so far, and the rest follows."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, TypeVar

import streamlit as st

from viz_attn.evaluation.reliance import Reliance
from viz_attn.evaluation.scoring import Scoring
from viz_attn.evaluation.table_pass import TablePass
from viz_attn.evaluation.trust_sample import TrustSample
from viz_attn.explain.classifier import Classifier
from viz_attn.files.tables.table import Table
from viz_attn.ui.memory import remembered

Job = TypeVar("Job", bound=TablePass)
DOING = {
    Scoring: "Scored",
    TrustSample: "Checked",
    Reliance: "Weighed the words of",
}  # in this order
JOBS_KEPT = 9  # those of three models


@dataclass(frozen=True)
class Work:
    classifier: Classifier
    table: Table
    wanted: list[TablePass] = field(default_factory=list)  # by what this run has drawn

    def job(self, kind: type[Job]) -> Job:
        """With at least one round done. It is kept for as long as the texts stay the same."""
        texts = self.table.texts
        jobs: Any = remembered(
            "table jobs", texts, lambda: lru_cache(JOBS_KEPT)(lambda kind, of: kind(of, texts))
        )
        job: Job = jobs(kind, self.classifier)
        if not job.done:
            with st.spinner("Reading the texts…"):
                job.advance()
        self.wanted.append(job)
        return job

    def carry_on(self) -> None:
        """Show the progress, and go on once the page is drawn. A click only interrupts."""
        waiting = [job for job in self.wanted if not job.finished]
        if not waiting:
            return
        job = min(waiting, key=lambda job: list(DOING).index(type(job)))
        state = remembered("table stopped", self.wanted[0], lambda: {"stopped": False})
        with st.container(horizontal=True, vertical_alignment="bottom"):
            with st.container():
                if state["stopped"]:
                    st.progress(*progress(job, "Stopped. The page shows this random sample."))
                else:
                    run_in_rounds(job, [])
            st.button(
                "Go on" if state["stopped"] else "Stop",
                key="stop",
                on_click=state.update,
                kwargs={"stopped": not state["stopped"]},
            )


@st.fragment(run_every=0.3)
def run_in_rounds(job: TablePass, drawn: list[bool]) -> None:
    """A fragment, so that the page's own run can end first."""
    note = "Until it is done, the page shows a random sample."
    bar = st.progress(*progress(job, note))
    if drawn:
        job.finish(lambda _: bar.progress(*progress(job, note)))
        st.rerun()
    drawn.append(True)


def progress(job: TablePass, note: str) -> tuple[float, str]:
    return job.done / len(job), f"{DOING[type(job)]} {job.done:,} of {len(job):,} texts. {note}"
