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
from viz_attn.ui import classifiers, export, link, widgets
from viz_attn.ui.classifier.heatmap import STYLE
from viz_attn.ui.classifier.notes import WARNING
from viz_attn.ui.escaping import plain
from viz_attn.ui.jobs import watch
from viz_attn.ui.memory import remembered
from viz_attn.ui.share import things
from viz_attn.ui.training.job import TrainingJob, TrainingView


def show_live(job: TrainingJob) -> None:
    def details() -> None:
        if report := job.latest:
            show_report(report, f"Best so far: {report.comparison}")

    st.markdown(f"**Training on {plain(job.table)}**")
    watch(job, details)
    st.caption("It carries on while you visit the other pages. Stop keeps the best model so far.")


def show_outcome(view: TrainingView, job: TrainingJob) -> None:
    report = job.latest
    assert report and report.ending
    ending = f"{report.ending.capitalize()} after {duration(report.seconds)}."
    show_model(view, job, f"{ending} Kept the model of epoch {report.best.epoch:.2f}.")
    show_report(report, report.summary, warn=not report.learned)
    for title, curves in {"Accuracy": accuracy_curves, "Loss": loss_curves}.items():
        export.offer(title, partial(curves_figure, title, curves, report))
    if report.example:
        export.offer("Coloured text", report.example.figure)


def show_earlier(view: TrainingView, jobs: list[TrainingJob]) -> None:
    with st.container(border=True):
        for job in jobs:
            show_model(view, job, job.latest.summary if job.latest else "")


def show_model(view: TrainingView, job: TrainingJob, note: str) -> None:
    def remove() -> None:
        view.kept = [other for other in view.kept if other is not job]
        classifiers.own().pop(job.key, None)

    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{plain(job.title)}**  \n:gray[{plain(note)}]", width="stretch")
        with st.container(horizontal=True, vertical_alignment="center", width="content"):
            try_button(job.key)
            widgets.download(
                "Download",
                partial(pack_model, classifiers.own()[job.key].classifier),
                f"{job.table.split('.')[0] or 'model'}{job.suffix}.keras",
                key=f"download/{job.key}",
                help="One file, with its vocabulary. Closing or reloading the tab loses the model.",
            )
            with st.popover("Delete", type="tertiary", key=f"confirm/{job.key}"):
                st.button("Delete this model for good", key=f"delete/{job.key}", on_click=remove)


def curves_figure(title: str, curves: Callable[[Report], object], report: Report) -> Figure:
    return Figure.of_chart(title, report.summary, curves(report), "rows", "epoch", "value", "kept")


def follow_link(view: TrainingView) -> None:
    """A link holds the latest model, though not the curves of its run."""
    shared = things.settle(view, "trained", "classifier")
    if view.kept:
        model = classifiers.own()[view.kept[0].key]
        link.carry("trained", link.Thing("classifier", model.title, model.classifier))
    elif shared:
        with st.container(horizontal=True, vertical_alignment="center", border=True):
            note = "was shared with you. A link holds the model, but not its training curves."
            st.markdown(f"**{plain(shared.title)}** {note}", width="stretch")
            try_button(classifiers.adopt(shared))


def try_button(name: str) -> None:
    if st.button("Try it", key=f"try/{name}", icon=":material/edit:"):
        classifiers.choose(name)
        st.switch_page("pages/classifier.py")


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
