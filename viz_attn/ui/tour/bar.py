"""The tour on the screen: the way in, and a step's caption with its buttons."""

from functools import partial
from pathlib import Path

import streamlit as st

from viz_attn.ui.tour.guide import Tour
from viz_attn.ui.tour.steps import STEPS


def invite(tour: Tour) -> None:
    label = "Take the tour" if tour.step == 1 else "Resume the tour"
    start = partial(tour.go, tour.step)
    st.button(label, "tour-start", on_click=start, icon=":material/explore:", size="medium")


def show_step(tour: Tour) -> None:
    step, last = STEPS[tour.step - 1], tour.step == len(STEPS)
    st.html(Path(__file__).with_suffix(".css"))
    if step.hides:
        st.html(f"<style>{step.hides} {{ display: none !important; }}</style>")
    button = partial(st.button, size="medium")
    with st.container(horizontal=True, vertical_alignment="center", key="tour"):
        st.markdown(
            f"**{step.title}** {step.caption}  \n:primary[**Try it:**] {step.attempt}",
            width="stretch",
        )
        with st.container(key="tour-buttons", width=170, gap="xxsmall"):
            with st.container(
                horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"
            ):
                st.caption(f"Step {tour.step} of {len(STEPS)}", width="content")
                button("Leave", "tour-leave", on_click=tour.leave, type="tertiary")
            with st.container(horizontal=True, gap="xsmall", wrap=False):
                move = partial(button, on_click=tour.move, width="stretch")
                move("Back", "tour-back", args=[-1], disabled=tour.step == 1)
                move("Finish" if last else "Next", "tour-next", args=[1], type="primary")
