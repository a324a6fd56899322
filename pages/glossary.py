"""Glossary: what does this word mean?"""

import streamlit as st

from spatialfair_core.presentation.reports.glossary import meanings
from spatialfair_core.ui import controls, layout
from spatialfair_core.ui.state import Choice

with layout.screen("Glossary") as screen, screen.tools:
    word = Choice("word", shared=True)
    typed = controls.text(
        word,
        "Find",
        placeholder="Find a word",
        help="Shows only the entries that hold it.",
        label_visibility="collapsed",
        width=260,
    )
wanted = typed.strip().casefold()
entries = [
    f"**{term}.** {meaning}"
    for term, meaning in sorted(meanings().items(), key=lambda entry: entry[0].casefold())
    if wanted in f"{term} {meaning}".casefold()
] or ["No entry has that word."]
half = (len(entries) + 1) // 2
for column, part in zip(st.columns(2, gap="large"), (entries[:half], entries[half:]), strict=True):
    column.markdown("\n\n".join(part))
