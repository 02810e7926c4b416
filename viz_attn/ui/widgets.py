"""Streamlit's widgets, each showing one field of a view. Further options go to Streamlit.

The view leads. A widget is only listened to, and is replaced by a new one if the view changes in
any other way. So a browser that still reports an old value can't undo a newer choice.
"""

import secrets
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import streamlit as st

from viz_attn.ui import link
from viz_attn.ui.view import View

Options = Mapping[Any, str] | Iterable[Any]  # values, or each with its title


@dataclass
class Tie:
    view: View
    name: str
    titles: dict[Any, str]
    key: str
    first: Any  # the value that the widget was made with
    last: Any  # and the last that it reported
    meanings: tuple[Any, Any] | None = None  # of a switch that is off, and on

    def hear(self) -> None:
        value = link.frozen(st.session_state.get(self.key))
        if self.meanings and value is not None:
            value = self.meanings[value]
        if value not in (None, self.last):
            self.last = value
            setattr(self.view, self.name, value)


def ties() -> dict[tuple[int, str], Tie]:
    return st.session_state.setdefault("ties", {})


def hear() -> None:
    """Begin a run, with every view up to date."""
    for each in list(ties().values()):
        each.hear()


def tie(view: View, name: str, allowed: link.Allowed, default: Any, options: Options = ()) -> Tie:
    titles = dict(options) if isinstance(options, Mapping) else {o: str(o) for o in options}
    if known := ties().get((id(view), name)):
        known.hear()  # a fragment runs without the beginning
    value = link.settle(view, name, allowed, default)
    if known and known.key in st.session_state and (known.last, known.titles) == (value, titles):
        return known
    key = f"{name}-{secrets.token_hex(4)}"
    new = ties()[id(view), name] = Tie(view, name, titles, key, value, value)
    return new


def select(
    view: View, name: str, label: str, options: Options, default: Any = None, **style: Any
) -> Any:
    """A menu. `default` is for one that depends on the model or the data."""
    t = tie(view, name, list(options), default, options)
    index = list(t.titles).index(t.first)
    st.selectbox(label, t.titles, index, lambda o: t.titles.get(o, o), t.key, **style)
    return t.last


def choice(
    view: View,
    name: str,
    label: str,
    options: Options,
    widget: Callable[..., Any] = st.segmented_control,  # or st.pills
    **style: Any,
) -> Any:
    """A row of buttons. Several can be pressed if the field is a tuple, and they are not."""
    whole = any(isinstance(option, tuple) for option in options)
    several = isinstance(getattr(view, name), tuple) and not whole

    def allowed(value: Any) -> bool:
        return {*(value if several else [value])} <= {*options}

    t = tie(view, name, allowed, None, options)
    style |= {"selection_mode": "multi"} if several else {"required": True}
    default = [t.first] if whole else t.first
    widget(label, t.titles, default=default, format_func=t.titles.get, key=t.key, **style)
    return tuple(dict.fromkeys(t.last)) if several else t.last


def value(
    view: View,
    name: str,
    label: str,
    widget: Callable[..., Any] = st.toggle,  # or any other that takes `value`
    allowed: range | None = None,
    **style: Any,
) -> Any:
    """A switch, a line of text, or with `allowed` a slider or a number."""
    t = tie(view, name, allowed, None)
    bounds = (allowed[0], allowed[-1]) if allowed else ()
    widget(label, *bounds, value=t.first, key=t.key, **style)
    return t.last


def switch(view: View, name: str, label: str, off: Any, on: Any, default: Any = None) -> Any:
    """A switch between two values of any type."""
    t = tie(view, name, (off, on), default)
    t.meanings = off, on
    st.toggle(label, t.first == on, t.key)
    return t.last


def expander(view: View, name: str, label: str, default: bool | None = None) -> Any:
    """Fill it only if it is `.open`, so that it costs nothing while folded."""
    t = tie(view, name, None, default)
    return st.expander(label, t.first, key=t.key, on_change="rerun")


def download(label: str, make: Callable[[], Any], name: str, **style: Any) -> None:
    """The file is made on a click, which doesn't run the page again."""
    st.download_button(label, make, name, on_click="ignore", icon=":material/download:", **style)


def showing(key: str, value: Any, keep: Callable[[Any], object]) -> dict[str, Any]:
    """Arguments for a widget that is no field of the address. `keep` gets each change."""
    st.session_state[key] = value
    return {"key": key, "on_change": lambda: keep(st.session_state[key])}
