"""Gerrymander: how fair or unfair can borders alone make this model look?"""

import streamlit as st

from spatialfair_core.ui import gerrymander_views, protection_view, session
from spatialfair_core.ui.subjects import choose_subject

VIEWS = {
    "Search": gerrymander_views.search,
    "Beat the search": gerrymander_views.challenge,
    "What to protect": protection_view.recommend,
}

st.title("Gerrymander")
summary = st.container()
if auditor := choose_subject():
    view = st.segmented_control(
        "View", VIEWS, default="Search", required=True, label_visibility="collapsed"
    )
    sentence = VIEWS[view or "Search"](auditor)
    with summary:
        session.finding(sentence)
