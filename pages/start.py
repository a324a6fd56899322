"""Start here: what is this about?"""

import streamlit as st

from spatialfair_core.ui.tour.tour import tour

st.title("Start here")
st.caption("A map can be good overall and poor where you live. Six steps, ten minutes.")
tour()
