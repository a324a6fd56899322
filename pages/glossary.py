"""Glossary: what does this word mean?"""

import streamlit as st

from spatialfair_core.presentation.reports.glossary import meanings

st.title("Glossary")
entries = [f"**{word}.** {meaning}" for word, meaning in meanings().items()]
half = (len(entries) + 1) // 2
for column, part in zip(st.columns(2, gap="large"), (entries[:half], entries[half:]), strict=True):
    column.markdown("\n\n".join(part))
