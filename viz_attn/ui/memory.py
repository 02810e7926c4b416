"""Results that a visitor's next run can use again."""

from collections.abc import Callable
from typing import TypeVar

import streamlit as st

T = TypeVar("T")


def remembered(slot: str, inputs: object, compute: Callable[[], T]) -> T:
    """The latest result for equal inputs. It lives in the session, where nobody else can see it."""
    kept = st.session_state.setdefault("remembered", {})
    if slot not in kept or kept[slot][0] != inputs:
        kept[slot] = (inputs, compute())
    return kept[slot][1]
