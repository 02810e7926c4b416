"""Results that a visitor's next run can use again."""

from collections.abc import Callable
from typing import TypeVar

import streamlit as st

T = TypeVar("T")


def remembered(slot: str, inputs: object, compute: Callable[[], T]) -> T:
    """The latest result for equal inputs. It lives in the session, where nobody else can see it."""
    kept = st.session_state.get(slot)
    if kept is None or kept[0] != inputs:
        kept = st.session_state[slot] = (inputs, compute())
    return kept[1]
