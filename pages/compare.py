"""Compare: does the verdict depend on the borders, or on the model?"""

import streamlit as st

from spatialfair_core.ui import session, widgets
from spatialfair_core.ui.compare import audit_views
from spatialfair_core.ui.subjects import choose_subject

VIEWS = {
    "Side by side": audit_views.side_by_side,
    "Every grid": audit_views.every_grid,
    "Two models": audit_views.two_models,
    "Hot spots": audit_views.hot_spots,
}

st.title("Compare")
summary = st.container()
if subject := choose_subject():
    view = st.segmented_control(
        "View",
        VIEWS,
        default=widgets.unless_set(audit_views.VIEW, "Side by side"),
        key=audit_views.VIEW,
        required=True,
        label_visibility="collapsed",
    )
    available = session.shelf().by_name()
    sentence = VIEWS[view or "Side by side"](subject, available)
    with summary:
        session.finding(sentence)
