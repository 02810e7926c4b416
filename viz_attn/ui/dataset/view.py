"""What the Dataset page shows, and its long work: what is done so far, while the rest follows."""

from dataclasses import dataclass, field
from functools import partial
from weakref import ref

import streamlit as st
from cachetools import LRUCache

from viz_attn.evaluation.reliance import Reliance
from viz_attn.evaluation.scoring import Scoring
from viz_attn.evaluation.table_pass import Pass, TablePass
from viz_attn.evaluation.trust_sample import TrustSample
from viz_attn.explain.classifier import Classifier
from viz_attn.files.tables.table import Table
from viz_attn.ui.escaping import plain
from viz_attn.ui.jobs import Job, watch
from viz_attn.ui.view import View, written_as

DOING = {Scoring: "Scored", TrustSample: "Checked", Reliance: "Weighed the words of"}  # in order
SO_FAR = "Until it is done, the page shows a random sample."
OF_ONE_RESULT = ("cell", "predicted", "words_for", "word", "verdict")


@dataclass
class DatasetView(View):
    colour: str = "attention"
    more: tuple[str, ...] = ("words",)
    cell: tuple[int, ...] = ()  # of the matrix; none is all mistakes
    predicted: int = written_as("class", 0)  # in place of a cell, with no labels
    words_for: str = ""
    word: tuple[str, ...] = ()  # its class, and itself
    verdict: str = ""
    cell_page: int = 0
    word_page: int = 0
    verdict_page: int = 0
    passes: LRUCache = field(default_factory=partial(LRUCache, 9))  # those of three models
    running: tuple[TablePass, Job] | None = None


class Dataset:
    """A classifier on a table, for one run of the page."""

    def __init__(self, view: DatasetView, classifier: Classifier, table: Table) -> None:
        self.view, self.classifier, self.table = view, classifier, table
        self.is_score = classifier.model.activation == "linear"  # which no label makes right
        self.labels = None if self.is_score else table.labels
        self.waiting: list[TablePass] = []  # this run has drawn only a sample of each
        self.working = bool(view.running and view.running[1].is_alive())
        view.based_on((ref(table), classifier.class_names), *OF_ONE_RESULT)
        if any(each.texts != table.texts for each in view.passes.values()):
            view.passes.clear()

    def begin(self, kind: type[Pass]) -> Pass:
        """With at least one round done. It is kept for as long as the texts stay the same."""
        passes, key = self.view.passes, (kind, self.classifier)
        work = passes[key] = passes[key] if key in passes else kind(key[1], self.table.texts)
        if not work.done:
            with st.spinner("Reading the texts…"):
                work.advance()
        self.waiting += [work] * (not work.finished)
        return work

    def carry_on(self) -> None:
        """Go on with what this run waits for, unless the visitor has stopped that."""
        view = self.view
        work = min(self.waiting, key=lambda work: list(DOING).index(type(work)), default=None)
        if view.running and view.running[0] is not work:
            view.running[1].stop()
            view.running = None
        if work is None:
            return
        job = view.running[1] if view.running else None
        if job and not self.working and (job.stopping or job.problem):
            with st.container(horizontal=True, vertical_alignment="bottom"):
                why = plain(job.problem) or "Stopped. The page shows this random sample."
                st.progress(*progress(work, why))
                st.button("Go on", on_click=partial(view.reset, "running"))
            return
        if not (job and self.working):
            job = Job("Reading the table", partial(finish, work), progress(work)[1])
            view.running = work, job
            job.start()
        watch(job)


def finish(work: TablePass, job: Job) -> None:
    while not work.finished and job.attended():
        job.report(*progress(work))
        work.advance()


def progress(work: TablePass, note: str = SO_FAR) -> tuple[float, str]:
    done, doing = work.done, DOING[type(work)]
    return done / len(work), f"{doing} {done:,} of {len(work):,} texts. {note}"
