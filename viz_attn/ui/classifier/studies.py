"""A visitor's latest results, kept so that changing a control recomputes nothing."""

from functools import partial

from viz_attn.explain import trust
from viz_attn.explain.classifier import Classifier
from viz_attn.explain.study import MEASURES, Study
from viz_attn.results.trust_check import TrustCheck
from viz_attn.text.tokens import Text
from viz_attn.ui.classifier.view import ClassifierView
from viz_attn.ui.memory import remembered
from viz_attn.ui.slow import slowly

KEPT = 6  # enough for a text, its what-ifs and a comparison


def get_study(classifier: Classifier, text: Text, label: str | None) -> Study:
    inputs = (classifier, text, label)
    return remembered("study", inputs, lambda: classifier.study(text, label), KEPT)


def get_check(view: ClassifierView, study: Study) -> TrustCheck | None:
    """None if the visitor has stopped it, or has typed on."""
    view.based_on(study.explanation.text, "stopped")
    if view.stopped:
        return None
    return slowly(
        "Testing the attention",
        lambda progress: remembered("check", study, partial(trust.check, study, progress), KEPT),
        partial(view.update, stopped=True),
    )


def ready_measure(view: ClassifierView, study: Study, side: str = "") -> str:
    """The chosen measure, once it is computed. Attention, if the visitor has typed on."""
    measure = view.colour
    if not MEASURES[measure].slow:
        return measure
    work, stop = partial(study.scores, measure), partial(view.update, colour="attention")
    return "attention" if slowly(MEASURES[measure].title + side, work, stop) is None else measure
