"""Partitionings: where are the borders?"""

import streamlit as st

from spatialfair_core.ui import session
from spatialfair_core.ui.inputs import border_tools

TOOLS = {
    "Kept": border_tools.browse,
    "New grid": border_tools.generate,
    "Draw": border_tools.draw,
    "Upload": border_tools.upload,
}

st.title("Partitionings")
scene, shelf = session.scene(), session.shelf()
count = len(shelf.partitionings())
session.finding(
    "A partitioning is one way to cut the map into regions. Other borders can give another "
    f"verdict, so check several: {count} partitionings are ready for “{scene.name}”."
)
for path in shelf.damaged():
    st.warning(session.literal(f"{path} is damaged, and is not listed."))

tool = st.segmented_control(
    "Tool",
    TOOLS,
    default="Kept",
    required=True,
    key=border_tools.TOOL,
    label_visibility="collapsed",
)
board, panel = st.columns([2, 1])
with panel, session.showing_errors():
    TOOLS[tool or "Kept"](scene, shelf, board)
