"""What a visitor has chosen. Each page has a view, and the `Visitor` follows them between pages."""

from dataclasses import dataclass, field
from typing import Any, TypeVar

import streamlit as st

from viz_attn.ui.launch import Own


class View:
    """The base of a dataclass whose fields all have defaults. It knows which have been set.

    A field is in the address, under its own name, in each run that calls `link.settle` on it.
    """

    def __post_init__(self) -> None:
        self.reset(*vars(self))
        self._bases: dict[tuple[str, ...], object] = {}

    def has(self, name: str) -> bool:
        return name in vars(self)

    def update(self, **changes: Any) -> None:
        vars(self).update(changes)

    def reset(self, *names: str) -> None:
        for name in names:
            if hasattr(type(self), name):
                vars(self).pop(name, None)

    def based_on(self, basis: object, *names: str) -> None:
        """Reset these fields whenever `basis` changes, as a chosen word does with its text."""
        if self._bases.get(names, basis) != basis:
            self.reset(*names)
        self._bases[names] = basis


def written_as(name: str, default: Any) -> Any:
    """A field that has another name in the address."""
    return field(default=default, metadata={"name": name})


@dataclass(eq=False)
class Visitor(View):
    text: str | None = None  # until they type, each page shows its example
    aside: str | None = None  # their own text, while the tour shows its texts
    second: str = ""  # with the text it makes a pair, for a model that takes one
    classifier: str = written_as("model", "english")
    transformer: str = written_as("model", "tiny")
    own: dict[str, Own] = field(default_factory=dict)  # classifiers, by name
    views: dict[tuple[type, str], Any] = field(default_factory=dict)


V = TypeVar("V", bound=View)


def visitor() -> Visitor:
    return st.session_state.setdefault("visitor", Visitor())


def view_of(kind: type[V], model: str = "") -> V:
    """This visitor's view of that kind. With `model`, there is one for each model."""
    return visitor().views.setdefault((kind, model), kind())
