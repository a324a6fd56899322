"""Runs: what did I do?"""

from pathlib import Path

import streamlit as st

from spatialfair_core.errors import InputError
from spatialfair_core.partitionings.partitioning import distinct_names
from spatialfair_core.runs.findings import run_title
from spatialfair_core.runs.run import open_run
from spatialfair_core.ui import session
from spatialfair_core.ui.access import access_key
from spatialfair_core.ui.run_board import run_board
from spatialfair_core.ui.run_results import run_details, run_finding

workspace = session.workspace()


@st.cache_data(max_entries=1000, show_spinner=False)
def title(folder: Path) -> str:
    try:
        return run_title(open_run(folder).record)
    except InputError:
        return f"{folder.name} (cannot be opened)"


st.title("Runs")
folders = workspace.run_folders() + workspace.compared_run_folders()
if not folders:
    session.finding("No run has finished yet. Every run is kept here, to reopen and download.")
    st.page_link("pages/train.py", label="Train a model →")
    st.stop()

with st.container(horizontal=True, vertical_alignment="bottom"):
    titles = dict(zip(folders, distinct_names(map(title, folders)), strict=True))
    folder = st.selectbox(f"Saved runs ({len(folders)})", folders, format_func=titles.__getitem__)
    if session.delete_button(titles[folder], "Its model and maps cannot be restored.", folder.name):
        workspace.delete_run(folder)
        st.rerun()

run = workspace.run(folder)
run_finding(run)
run_board(run.replay, run.labels, workspace.partitionings_for(run), folder.name)
run_details(run)
if not access_key():
    st.caption(session.literal(f"Its files are in {folder}"))
