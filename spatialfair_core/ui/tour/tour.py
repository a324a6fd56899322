"""The tour's six steps, and the frame around each."""

import streamlit as st

from spatialfair_core.ui import controls, layout, state
from spatialfair_core.ui.job_controls import POLL_SECONDS, show_failure
from spatialfair_core.ui.server.access import access_key
from spatialfair_core.ui.state import Choice
from spatialfair_core.ui.tour import board_step, border_steps, shift_step, training_steps
from spatialfair_core.ui.tour.step import Outcome, Step, Waiting

STEPS = (
    Step(
        "Borders",
        "The same mistakes, two verdicts.",
        "A map can be good overall and poor where you live. Here a computer has mapped sixteen "
        "fields, some right (✓) and some wrong (✗). The *average gap* says how far the districts' "
        "scores lie from the overall one: 0 is perfectly fair.",
        "Click cells, or choose other borders. Can you make both boards look fair?",
        "Compare",
        board_step.draw_board,
    ),
    Step(
        "States",
        "One score, very different states.",
        "A program, the *base model*, has learnt to tell forest, cropland and other land "
        "from a satellite image. "
        "Its score, called *F1*, runs from 0 to 100: it is high when each kind of land is neither "
        "missed nor seen where it is not.",
        "Click a state. Would you trust this map there?",
        "Compare",
        border_steps.draw_states,
    ),
    Step(
        "Gerrymander",
        "Whoever draws the borders picks the verdict.",
        "Both maps show that same model. *Gerrymandering* is drawing borders for a result. A "
        "search redraws connected districts of equal size: once "
        "to gather the mistakes together, and once to spread them evenly.",
        "Change the number of districts. Does that stop the trick?",
        "Gerrymander",
        border_steps.draw_search,
    ),
    Step(
        "Repair",
        "Must someone pay?",
        "The model trains on, to lift the places that it serves badly. Blind to place, it has one "
        "rule for all, so helping one state harms another. It is now tested on whole blocks of "
        "unseen land, so the base model's figures differ a little from step 2.",
        "Let it know the place. Who pays now?",
        "Train",
        training_steps.draw_training,
    ),
    Step(
        "Hidden bias",
        "Bias can hide from an audit.",
        "An auditor announces three grids that she will check (2x1 has 2 rows and 1 column). A "
        "dishonest provider then trains "
        "the model to look fair on those, and to be unfair on other borders. This is a "
        "demonstration.",
        "You are the auditor. Add checks until you catch it.",
        "Compare",
        training_steps.draw_hiding,
    ),
    Step(
        "Guarantees",
        "A guarantee can expire.",
        "This model predicts who earns a high income. It is tested to say yes to women and men "
        "about equally often. But that test was made on one census, and populations "
        "change.",
        "Move the share of married people. When does the promise break?",
        "Guarantee",
        shift_step.draw_shift,
    ),
)

_STEP, _WAITING = Choice("step", linked=True, shared=True), "tour-waiting"


def tour() -> None:
    waiting = st.session_state.get(_WAITING, False)
    # A whole class that redraws at once would starve the work that it is waiting for.
    pace = POLL_SECONDS * (3 if access_key() else 1)

    @st.fragment(run_every=pace if waiting else None)
    def page() -> None:
        busy = False
        with layout.screen("Start here") as screen:
            busy = _show(screen)
        if busy != waiting:
            st.session_state[_WAITING] = busy
            st.rerun()  # only a full run can change the polling

    page()


def _show(screen: layout.Screen) -> bool:
    """Returns whether the step is waiting for work."""
    titles = {str(number): f"{number}. {each.label}" for number, each in enumerate(STEPS, 1)}
    with screen.tools:
        number = int(controls.tabs(_STEP, "Step", titles))
    step = STEPS[number - 1]
    screen.notices.markdown(f"**{step.title}** {step.story}")
    screen.controls.markdown(f"**Try it:** {step.task}")
    row = layout.row(screen.controls)
    panel = row.container(horizontal=True, vertical_alignment="bottom")
    with screen.board:
        result = step.draw(panel)
    screen.lead(result.lead)
    with row:
        if isinstance(result, Outcome):
            if st.button(f"Open this in {step.page}"):
                state.go(step.page.lower(), result.hand_over())
        elif result.job.active:
            st.progress(result.job.progress.share, result.job.progress.stage, width=300)
        else:
            show_failure(result.job)
        if number < len(STEPS):
            st.button("Next →", type="primary", on_click=_STEP.set, args=(str(number + 1),))
        else:
            st.page_link("pages/data.py", label="Use your own data →")
    return isinstance(result, Waiting) and not result.job.error
