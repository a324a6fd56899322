"""Every scene's runs, to reopen, name and delete."""

from pathlib import Path

import streamlit as st

from spatialfair_core.names import counted
from spatialfair_core.presentation.reports.builder import report_comparison
from spatialfair_core.store.comparison import COMPARISON, open_comparison
from spatialfair_core.store.notes import read_note, rename
from spatialfair_core.ui import downloads, layout, session, subjects, widgets
from spatialfair_core.ui.scene_board import scene_board
from spatialfair_core.ui.server.access import access_key
from spatialfair_core.ui.train.run_results import finished_run
from spatialfair_core.ui.train.run_shelf import import_form, interrupted_work


def saved_runs(screen: layout.Screen) -> None:
    workspace = session.workspace()
    folders = workspace.run_folders() + workspace.compared_run_folders()
    with screen.notices:
        interrupted_work()
    with layout.row(screen.controls):
        actions = st.container(horizontal=True, vertical_alignment="center", width="content")
        if added := import_form():
            subjects.SAVED.set(subjects.run_key(added))
            st.rerun()
    if not folders:
        actions.page_link("pages/train.py", label="Train a model →")
        sentence = "No run has finished yet. Every run is kept here, to reopen and download."
        scene_board(screen, sentence)
        return
    with screen.tools:
        titles = subjects.run_titles(folders, with_scene=True)
        st.caption(counted(len(folders), "saved run"), width="content")
        folder = subjects.choose_run(
            subjects.SAVED, "Run", titles, label_visibility="collapsed", width=660
        )
    with actions, session.showing_errors():
        _name_and_delete(folder)
    run = workspace.run(folder)
    with actions:
        if key := workspace.scene_key_of(run):
            link = {"scene": key, subjects.RUN.name: subjects.run_key(folder)}
            st.page_link("pages/compare.py", label="Audit it in Compare →", query_params=link)
        if (comparison := workspace.comparison_of(folder)) and (comparison / COMPARISON).exists():
            downloads.button(
                "Comparison's report",
                lambda: report_comparison(comparison).html(),
                session.file_name("methods", "-report.html", open_comparison(comparison).notice),
                "Of the comparison that this run belongs to.",
            )
    finished_run(screen, run)
    if not access_key():
        st.caption(session.literal(f"Its files are in {folder}"))


def _name_and_delete(folder: Path) -> None:
    workspace, key = session.workspace(), subjects.run_key(folder)
    if name := widgets.rename_button(read_note(folder).name, key):
        rename(folder, name)
        st.rerun()
    if comparison := workspace.comparison_of(folder):
        consequence = "It needs each of its runs, so they all go together."
        if widgets.delete_button("this run's comparison", consequence, key):
            workspace.delete_result(comparison, COMPARISON)
            st.rerun()
        return
    consequence = "Its model and maps cannot be restored."
    if made := workspace.results_naming(key, folder.parent.name):
        consequence += f" What was searched or certified on it stays: {counted(made, 'result')}."
    if widgets.delete_button("this run", consequence, key):
        workspace.delete_run(folder)
        st.rerun()
