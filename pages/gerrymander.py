"""Gerrymander: how fair or unfair can borders alone make this model look?"""

import streamlit as st

from spatialfair_core.ui import session
from spatialfair_core.ui.gerrymander import challenge_view, protection_view, search_view
from spatialfair_core.ui.subjects import choose_subject

VIEWS = {
    "Search": search_view.search,
    "Beat the search": challenge_view.challenge,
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
