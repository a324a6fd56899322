"""Guarantee: will it stay fair when the population changes?"""

import streamlit as st

from spatialfair_core.ui import session
from spatialfair_core.ui.guarantee.map_view import map_view
from spatialfair_core.ui.guarantee.table_view import table_view

VIEWS = {"A table": table_view, "A map": map_view}

st.title("Guarantee")
summary = st.container()
view = st.segmented_control(
    "What to certify", VIEWS, default="A table", required=True, label_visibility="collapsed"
)
if sentence := VIEWS[view or "A table"]():
    with summary:
        session.finding(sentence)
