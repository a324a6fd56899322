"""Glossary: what does this word mean?"""

import streamlit as st

from spatialfair_core.reports.glossary import meanings

st.title("Glossary")
st.table({f"**{word}**": meaning for word, meaning in meanings().items()}, border="horizontal")
