"""The Model menu of every page: what is offered, the visitor's own, and ids that they type."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from viz_attn.explain.classifier import Classifier
from viz_attn.hub import offered
from viz_attn.hub.names import full_name
from viz_attn.sharing.store import ID
from viz_attn.ui import link, widgets
from viz_attn.ui.launch import BARE, LAUNCHED, Own
from viz_attn.ui.share import things
from viz_attn.ui.view import View, view_of, visitor

OWN_NAMES = re.compile(r"yours|previous|trained(-\d+)?|launched-\d+")
HELP = "Models from Hugging Face are downloaded when you ask. You can also type an id."


@dataclass
class Menu(View):
    """There is one for each field that names a model."""

    chosen: str = ""
    listed: tuple[str, ...] = ()  # any other name was typed


def own() -> dict[str, Own]:
    """This visitor's models, by name. They live in the session, out of others' reach."""
    return visitor().own


def unbundled() -> dict[str, Own]:
    return LAUNCHED | own()


def own_titles(usable: Callable[[Classifier], object] = bool) -> dict[str, str]:
    return {name: model.title for name, model in unbundled().items() if usable(model.classifier)}


def pick_model(
    view: View,
    field: str,
    label: str,
    titles: Callable[[], Mapping[str, str]],
    could_be: Callable[[str], bool] = bool,
    default: str | None = None,
) -> str:
    """One of `titles`, or a name that `could_be` an id and that the server allows.

    In a link, a visitor's own model goes by its id in the store, once it has one.
    """
    menu, unread = view_of(Menu, field), link.current().unread
    written = link.name_in_address(view, field)

    def allowed(name: str) -> bool:
        return name in listed or (could_be(name) and offered.allowed(name) and not is_own(name))

    linked = "" if view.has(field) else unread.get(written, "")
    anothers = linked not in (*unbundled(), *BARE) and is_own(linked)
    if anothers and (thing := things.receive(written, "classifier")):
        unread[written] = adopt(thing)
    listed, refused = dict(titles()), ""
    if linked and linked not in listed and written in unread:
        unread[written] = full_name(unread[written])
    if view.has(field) and (name := getattr(view, field)) not in (*listed, *menu.listed):
        name = full_name(name.strip())
        refused = "" if allowed(name) or is_own(name) else name
        setattr(view, field, menu.chosen if refused else name)
    menu.chosen = link.settle(view, field, allowed, default)
    listed.setdefault(menu.chosen, menu.chosen)
    menu.listed = tuple(listed)
    widgets.select(view, field, label, listed, help=HELP, accept_new_options=True, width=280)
    if refused:
        link.current().notices.append(offered.refusal(refused))
    if model := unbundled().get(menu.chosen):
        link.carry(written, link.Thing("classifier", model.title, model.classifier))
    return menu.chosen


def is_own(name: str) -> bool:
    """Whether it names a model of some visitor's, and so never one on Hugging Face."""
    return bool(OWN_NAMES.fullmatch(name) or ID.fullmatch(name))


def adopt(thing: link.Thing) -> str:
    """Offer a shared model on every page, and return its name there."""
    known = (name for name, model in list(own().items()) if model.classifier is thing.value)
    name = next(known, link.current().ids[thing.value])
    own().setdefault(name, Own(thing.title, thing.value))
    return name
