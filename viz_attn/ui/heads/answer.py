"""The model's answer, a rival to it, and what each head did to the margin between them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import streamlit as st

from viz_attn.arrays import FloatArray
from viz_attn.charts import text as draw
from viz_attn.charts.labels import SHOWN
from viz_attn.charts.ordering import BY_EFFECT, Effects
from viz_attn.errors import InputError
from viz_attn.models.protocol import Progress
from viz_attn.text.wording import percent
from viz_attn.ui import link, widgets
from viz_attn.ui.escaping import plain
from viz_attn.ui.heads import example
from viz_attn.ui.heads.run import Run
from viz_attn.ui.heads.view import Changes, HeadsView
from viz_attn.ui.memory import remembered
from viz_attn.ui.slow import slowly
from viz_attn.ui.view import view_of

SPACES = " \N{NO-BREAK SPACE}\N{IDEOGRAPHIC SPACE}"
LISTED_WORDS, OTHERS = 10, 2
TITLES = {"label": "Prediction", "next word": "Next word", "mask": "Word for {}"}


@dataclass(frozen=True, eq=False)
class Answers:
    """Labels or tokens, by id."""

    run: Run
    before: FloatArray  # their probabilities with every head on
    now: FloatArray  # and as the run is
    labels: Sequence[str]  # none for a language model

    @property
    def title(self) -> str:
        model = self.run.model
        return TITLES[model.task or ""].format(model.mask_token)

    @property
    def is_score(self) -> bool:
        return self.run.model.blueprint.last_activation == "linear" and bool(self.labels)

    def name(self, id: int) -> str:
        return self.labels[id] if self.labels else self.run.model.spell(id)

    def word(self, id: int) -> str:
        """A piece that would join the word before it begins with an ellipsis."""
        name = self.name(id)
        joins = not self.labels and name[:1].isalnum() and name[:1].isascii()
        return "…" * joins + (name.strip() or name.translate(SHOWN))

    def amount(self, value: float) -> str:
        return f"{value:.2f}" if self.is_score else percent(value)

    def said(self, id: int) -> str:
        return f"{self.word(id)} {self.amount(self.now[id])}"

    def id_of(self, name: str) -> int:
        """A typed word is taken as a whole word, with the space before it."""
        model, ids = self.run.model, likeliest(self.before, len(self.labels) or LISTED_WORDS)
        if (found := next((id for id in ids if self.name(id) == name), None)) is not None:
            return found
        for spelling in (f" {name}" if name[:1].isalnum() else name, name.strip()):
            with suppress(InputError):
                return model.answer_id(spelling)
        return model.answer_id(name)  # which says why it is none


def likeliest(probabilities: FloatArray, count: int) -> list[int]:
    best = np.argpartition(-probabilities, min(count, len(probabilities)) - 1)[:count]
    return sorted(best.tolist(), key=lambda id: (-probabilities[id], id))


def show_answer(run: Run, labels: Sequence[str]) -> Answers | None:
    """Or why there is none. `labels` may rename the model's own."""
    model = run.model
    if model.task == "next word" and isinstance(run.text, str):
        # A word's token begins with its space, so after a typed one the model expects no word.
        run = replace(run, text=run.text.rstrip(SPACES) or run.text)
    tokens = run.tokens  # a fault of the text itself is the page's to report

    def probabilities(of: Run) -> FloatArray:
        compute = partial(model.answer_probabilities, tokens, **of.how)
        return remembered("heads/answers", of, compute, 2)

    try:
        both = probabilities(replace(run, off=())), probabilities(run)
    except InputError as error:
        st.caption(plain(str(error)))
        return None
    answers = Answers(run, *both, labels or model.class_names)
    best, *others = likeliest(answers.now, 1 + OTHERS)
    notes = [answers.said(id) for id in others]
    if run.off:
        [was] = likeliest(answers.before, 1)
        name = "" if was == best else f"{answers.word(was)} "
        notes = [f"was {name}{answers.amount(answers.before[was])}"]
    show_headline(answers.title, answers.said(best), notes)
    return answers


def show_headline(title: str, said: str, notes: Sequence[str] = ()) -> None:
    st.html(draw.answer(said, notes, title=title))


def pick(answers: Answers, field: str, label: str, default: str, taken: int | None) -> int:
    """Until the visitor chooses, the likeliest that is not `taken`."""
    changes = view_of(Changes, answers.run.model.name)
    ids = likeliest(answers.before, len(answers.labels) or LISTED_WORDS)
    ids = [id for id in ids if id != taken]

    def allowed(name: str) -> bool:
        with suppress(InputError):
            return not name or answers.id_of(name) != taken
        return False

    try:
        if name := getattr(changes, field):  # perhaps just typed
            setattr(changes, field, answers.name(answers.id_of(name)))
    except InputError as error:
        link.current().notices.append(str(error))
    name = link.settle(changes, field, allowed)
    chosen = answers.id_of(name) if name else ids[0]
    options = {"": default} | {answers.name(id): answers.said(id) for id in ids}
    options.setdefault(name, answers.said(chosen))
    widgets.select(changes, field, label, options, accept_new_options=not answers.labels, width=150)
    return chosen


def pick_contest(view: HeadsView, answers: Answers) -> tuple[int, int | None]:
    """Choosing either shows the effects. An independent label or a score has no rival."""
    model, rival = answers.run.model, None
    changes = view_of(Changes, model.name)
    answer = pick(answers, "answer", "Answer", "The likeliest", None)
    if model.has_rivals:
        rival = pick(answers, "rival", "Rival", "The runner-up", answer)
    if changes.contest not in ((), contest := (changes.answer, changes.rival)):
        view.effect = True
    changes.contest = contest
    return answer, rival


def get_effects(
    view: HeadsView, answers: Answers, answer: int, rival: int | None
) -> Effects | None:
    """They cost a run for each head, so only if they are shown."""
    if view.mean or not (view.effect or view.sort in BY_EFFECT):
        return None
    run = answers.run

    def compute(progress: Progress) -> Effects:
        values = run.model.head_effects(run.tokens, answer, rival, progress=progress, **run.how)
        one, other = ("" if id is None else f"“{answers.word(id)}”" for id in (answer, rival))
        said = " against ".join(answers.said(id) for id in (answer, rival) if id is not None)
        title = answers.title[0].lower() + answers.title[1:]
        roles = example.ROLES if example.is_shown(run, one, other) else {}
        return Effects(values, one, other, f"{title}: {said}", roles)

    def stop() -> None:
        view.update(effect=False, sort="layer" if view.sort in BY_EFFECT else view.sort)

    def work(progress: Progress) -> Effects:
        return remembered("heads/effects", (run, answer, rival), partial(compute, progress), 4)

    return slowly("Switching each head off in turn", work, stop)
