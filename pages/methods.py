"""Methods: does the result depend on how the model was trained?"""

import streamlit as st

from spatialfair_core.ui.train.method_comparison import methods_page

st.title("Compare methods")
methods_page()
