"""Opening each step's link, with the visitor's own text and choices put aside until they leave."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from viz_attn.sharing.address import encode
from viz_attn.ui import link
from viz_attn.ui.tour.steps import STEPS
from viz_attn.ui.view import View, view_of, visitor, written_as

NUMBERS = range(1, len(STEPS) + 1)
PAGES = {step.page for step in STEPS}
CHOSEN = ("second", "classifier", "transformer")  # of the visitor, besides their text
ASIDE = "before the tour: "  # keeps a view among the visitor's, where no page looks for it


@dataclass
class Tour(View):
    step: int = written_as("tour", 1)  # from 1; it outlasts leaving, for a return
    on: bool = False
    # A press is acted on only once the run has heard all that was typed before it.
    due: bool = False  # whether the step's link has yet to be opened
    over: bool = False  # whether to leave
    chosen: dict[str, Any] = field(default_factory=dict)  # put aside

    def go(self, step: int) -> None:
        self.update(step=step, due=True, over=False)

    def move(self, by: int) -> None:
        self.go(max(self.step + by, 1))

    def leave(self) -> None:
        self.over = True


def follow(page: str, pages: Mapping[str, Any]) -> Tour:
    """Begin a run. Another page, by the menu or by Back, is its nearest step, or ends the tour."""
    tour, address = view_of(Tour), link.current()
    if "tour" in address.unread:
        arrive(tour, page)
    if tour.step not in NUMBERS:  # finished: to the first page, with the visitor's own text
        if page:
            st.switch_page(pages[""])
        tour.update(step=1, over=True)
    if tour.on and (tour.over or not (tour.due or page in PAGES)):
        put_back(tour)
    if tour.on and not tour.due and page != STEPS[tour.step - 1].page:
        here = [number for number in NUMBERS if STEPS[number - 1].page == page]
        tour.go(min(here, key=lambda number: abs(number - tour.step)))
    if tour.due:
        if (wanted := STEPS[tour.step - 1].page) != page:
            st.switch_page(pages[wanted], query_params={"tour": str(tour.step)})  # for a reload
        open_step(tour)
    if tour.on:
        link.settle(tour, "step")
    elif (who := visitor()).aside is not None:
        who.text, who.aside = who.aside, None
    return tour


def arrive(tour: Tour, page: str) -> None:
    """By a link. On a new visit, as after a reload, the rest of it overrules the step's link."""
    address = link.current()
    if (step := link.parsed(address.unread["tour"], int)) not in NUMBERS:
        return link.refuse("tour")
    del address.unread["tour"]
    if len(address.visited) == 1 and STEPS[step - 1].page == page:
        tour.update(step=step, on=True)
        address.unread.update(query_of(step) | address.unread)
    else:
        tour.go(step)


def query_of(step: int) -> dict[str, str]:
    return {name: encode(value) for name, value in STEPS[step - 1].link.items()}


def open_step(tour: Tour) -> None:
    """A link fills in only what the visitor has not chosen, so first they have chosen nothing."""
    who, address = visitor(), link.current()  # the run may be cancelled at either
    text, chosen, views = take_choices()
    if not tour.on:
        who.aside, tour.chosen = text, chosen
        who.views |= {(kind, ASIDE + model): view for (kind, model), view in views.items()}
    tour.on = True
    address.visited.pop(page := STEPS[tour.step - 1].page, None)
    link.read(page, query_of(tour.step))
    tour.due = False  # last, so that the next run finishes what a cancelled one began


def put_back(tour: Tour) -> None:
    who = visitor()
    take_choices()
    who.update(**tour.chosen)
    for kind, model in [key for key in who.views if key[1].startswith(ASIDE)]:
        who.views[kind, model.removeprefix(ASIDE)] = who.views.pop((kind, model))
    tour.update(on=False, due=False, over=False, chosen={})


def take_choices() -> tuple[str | None, dict[str, Any], dict[tuple[type, str], View]]:
    """Clear the tour's pages. Returns what they had: the text, the models, and the views."""
    from viz_attn.ui.classifier.view import ClassifierView
    from viz_attn.ui.explorer import Place
    from viz_attn.ui.heads.view import Changes, HeadsView
    from viz_attn.ui.masks.controls import MasksView
    from viz_attn.ui.positions.controls import PositionsView

    who, kinds = visitor(), (ClassifierView, HeadsView, Changes, Place, MasksView, PositionsView)
    text, chosen = who.text, {name: getattr(who, name) for name in CHOSEN if who.has(name)}
    keys = [key for key in who.views if key[0] in kinds and not key[1].startswith(ASIDE)]
    for page in PAGES:
        link.current().visited.get(page, {}).clear()
    who.reset("text", *CHOSEN)
    return text, chosen, {key: who.views.pop(key) for key in keys}
