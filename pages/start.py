"""Start here: what is this about?"""

import streamlit as st

from spatialfair_core.ui.tour.tour import tour

st.title("Start here")
tour()
