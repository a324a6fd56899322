"""Compare: does the verdict depend on the borders, or on the model?"""

import streamlit as st

from spatialfair_core.ui import session, widgets
from spatialfair_core.ui.compare.every_grid import every_grid
from spatialfair_core.ui.compare.hot_spots import hot_spots
from spatialfair_core.ui.compare.shared import VIEW
from spatialfair_core.ui.compare.side_by_side import side_by_side
from spatialfair_core.ui.compare.two_models import two_models
from spatialfair_core.ui.subjects import choose_subject

VIEWS = {
    "Side by side": side_by_side,
    "Every grid": every_grid,
    "Two models": two_models,
    "Hot spots": hot_spots,
}

st.title("Compare")
summary = st.container()
if auditor := choose_subject():
    view = st.segmented_control(
        "View",
        VIEWS,
        default=widgets.unless_set(VIEW, "Side by side"),
        key=VIEW,
        persist_state="session",
        required=True,
        label_visibility="collapsed",
    )

    def announce(sentence: str) -> None:
        with summary:
            session.finding(sentence)

    VIEWS[view or "Side by side"](auditor, session.shelf().by_name(), announce)
