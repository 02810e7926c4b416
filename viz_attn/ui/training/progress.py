"""A run as it goes and as it ended: the score, the curves, and one text's heatmap."""

import json
from collections.abc import Callable
from functools import partial

import streamlit as st

from viz_attn.charts.export.figure import Figure
from viz_attn.charts.export.texts import Shown, Texts
from viz_attn.charts.training import accuracy_curves, loss_curves
from viz_attn.explain.study import Study
from viz_attn.sharing.packing import pack_model
from viz_attn.training.report import Report, duration
from viz_attn.ui import classifiers, export, link
from viz_attn.ui.classifier.heatmap import STYLE
from viz_attn.ui.classifier.notes import WARNING
from viz_attn.ui.escaping import plain
from viz_attn.ui.memory import remembered
from viz_attn.ui.model.upload import show_problem
from viz_attn.ui.share import things
from viz_attn.ui.training.job import Job

NAME = "trained"  # in the picker and the link
STEADY = '<style>[data-stale="true"] { opacity: 1 !important }</style>'  # or a slow poll blinks
ENDINGS = {
    "finished": "Finished",
    "no longer improving": "No longer improving",
    "stopped": "Stopped",
}


@st.fragment(run_every=1)
def show_live(job: Job) -> None:
    """Only this polls, and it is on the page only while a run lasts."""
    if job.done.is_set():
        st.rerun()
    report = job.report
    st.html(STEADY)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**Training on {plain(job.name)}**", width="stretch")
        st.button(
            "Stop",
            icon=":material/stop:",
            on_click=job.training.stop,
            disabled=job.training.stopping,
        )
    status = "Reading the words…"
    if report:
        status = f"Epoch {report.epoch:.1f} of at most {report.epochs}"
        if report.seconds_left:
            status += f" · up to {duration(report.seconds_left)} left"
    done = report.epoch / report.epochs if report else 0
    st.progress(done, "Stopping…" if job.training.stopping else status)
    if report:
        show_report(report, f"Best so far: {report.comparison}")
    st.caption("It carries on while you visit the other pages. Stop keeps the best model so far.")


def show_outcome(job: Job) -> None:
    if job.model is None:
        return show_problem(job.problem or "")
    report = job.model.report
    remembered("chosen job", job, lambda: classifiers.choose(NAME))  # once
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(
            f"**Trained on {plain(job.name)}** &nbsp; :gray[{ENDINGS[report.ending or 'finished']} "
            f"after {duration(report.seconds)}. Kept the model of epoch {report.best.epoch:.2f}.]",
            width="stretch",
        )
        try_link(NAME)
        st.download_button(
            "Download the model",
            partial(pack_model, job.model),
            f"{job.name.split('.')[0] or 'model'}.keras",
            on_click="ignore",
            icon=":material/download:",
            help="One file, with its vocabulary. Closing or reloading this tab loses the model.",
        )
    show_report(report, report.summary, warn=not report.learned)
    for title, curves in {"Accuracy": accuracy_curves, "Loss": loss_curves}.items():
        export.offer(title, partial(curves_figure, title, curves, report))
    if report.example:
        export.offer("Coloured text", report.example.figure)


def curves_figure(title: str, curves: Callable[[Report], object], report: Report) -> Figure:
    return Figure.of_chart(title, report.summary, curves(report), "rows", "epoch", "value", "kept")


def follow_link(job: Job | None) -> None:
    """A link holds the trained model, though not the curves of its run."""
    state = st.session_state
    if job and job.model:
        state["trained"] = link.Thing("classifier", f"Trained on {job.name}", job.model)
    if shared := things.receive("trained", "classifier", current=state.get("trained")):
        state["trained"] = shared
    if thing := state.get("trained"):
        link.carry("trained", thing)
    if thing and not job and link.view().id_of(thing):
        with st.container(horizontal=True, vertical_alignment="center", border=True):
            note = "was shared with you. A link holds the model, but not its training curves."
            st.markdown(f"**{plain(thing.title)}** {note}", width="stretch")
            try_link(classifiers.adopt(thing))


def try_link(name: str) -> None:
    st.page_link(
        "pages/classifier.py", label="Try it", icon=":material/edit:", query_params={"model": name}
    )


def show_report(report: Report, score: str, warn: bool = False) -> None:
    st.markdown(f"{WARNING if warn else ''} {plain(score)}")
    kinds = accuracy_curves, loss_curves  # kept as JSON, as Altair is too slow for every poll
    charts = remembered("curves", report.checks, lambda: [kind(report).to_json() for kind in kinds])
    for column, chart in zip(st.columns(2, gap="large"), charts, strict=True):
        column.vega_lite_chart(spec=json.loads(chart), width="stretch")
    if example := report.example:
        name = f"A held-out text, whose label is “{report.example_label}”"
        st.html(STYLE)
        st.html(Texts([Shown(Study(example), name)]).block())
    if report.notes:
        st.caption(plain(" ".join(report.notes)))
