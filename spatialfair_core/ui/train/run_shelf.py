"""Runs that were interrupted, and runs from elsewhere."""

import threading
from functools import partial
from pathlib import Path

import streamlit as st

from spatialfair_core.choices import GOAL_TITLES
from spatialfair_core.runs.interrupted import CHECKPOINT, PENDING, Pending
from spatialfair_core.runs.progress import OnProgress
from spatialfair_core.runs.storage import read_document
from spatialfair_core.ui import session


def interrupted_runs(scene_key: str = "*") -> None:
    workspace = session.workspace()
    for folder in [] if session.busy() else workspace.interrupted_runs(scene_key):
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            with session.showing_errors():
                pending = read_document(folder / PENDING, Pending)
                start = "its base model" if (folder / CHECKPOINT).exists() else "the start"
                about = f"{pending.scene.name}, {GOAL_TITLES[pending.settings.goal].lower()}"
                st.markdown(
                    session.literal(
                        f"A run was interrupted or cancelled ({about}). It can go on from {start}."
                    )
                )
                if st.button("Resume", key=f"resume-{folder.name}", type="primary"):
                    workspace.select_scene(folder.parent.name)
                    session.start_job("Train", partial(_resume, folder), about=folder.parent.name)
                    st.switch_page("pages/train.py")
            if session.delete_button("the interrupted run", "", folder.name):
                workspace.delete_run(folder)
                st.rerun()


def import_form() -> None:
    with st.expander("Open a run that was exported"), session.showing_errors():
        file = st.file_uploader(
            "Its zip file", help="From “The whole run (zip)”, or from spatialfair export."
        )
        if file and st.button("Add it to my runs", type="primary"):
            session.workspace().import_run(file.name, file.getvalue())


def _resume(folder: Path, on_progress: OnProgress, stop: threading.Event) -> None:
    from spatialfair_core.runs.resuming import resume  # torch loads off the page's thread

    resume(folder, on_progress=on_progress, stop=stop)
