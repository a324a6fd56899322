"""Runs: what did I do?"""

import streamlit as st

from spatialfair_core.ui import session
from spatialfair_core.ui.server.access import access_key
from spatialfair_core.ui.subjects import choose_run
from spatialfair_core.ui.train.method_comparison import comparison_actions
from spatialfair_core.ui.train.run_board import run_board
from spatialfair_core.ui.train.run_results import run_details, run_finding
from spatialfair_core.ui.train.run_shelf import import_form, interrupted_runs

workspace = session.workspace()


st.title("Runs")
interrupted_runs()
import_form()
folders = workspace.run_folders() + workspace.compared_run_folders()
if not folders:
    session.finding("No run has finished yet. Every run is kept here, to reopen and download.")
    st.page_link("pages/train.py", label="Train a model →")
    st.stop()

row = st.container(horizontal=True, vertical_alignment="bottom")
folder = choose_run(
    row, f"Saved runs ({len(folders)})", folders, f"run-{folders[0]}", with_scene=True
)
with row, session.showing_errors():
    if comparison := workspace.comparison_of(folder):
        comparison_actions(comparison)
    elif session.delete_button("this run", "Its model and maps cannot be restored.", str(folder)):
        workspace.delete_run(folder)
        st.rerun()

run = workspace.run(folder)
run_finding(run)
shown = run_board(run.replay, run.labels, workspace.partitionings_for(run), run)
run_details(run, shown)
if not access_key():
    st.caption(session.literal(f"Its files are in {folder}"))
