"""Work that was interrupted, and runs from elsewhere."""

import threading
from functools import partial
from pathlib import Path

import streamlit as st

from spatialfair_core.choices import GOAL_TITLES
from spatialfair_core.jobs.progress import OnProgress
from spatialfair_core.store.comparison import COMPARISON
from spatialfair_core.store.pending import CHECKPOINT, JobKind, Pending, read_pending
from spatialfair_core.store.run import RECORD
from spatialfair_core.ui import session, subjects, widgets
from spatialfair_core.ui.job_controls import show_failure, watch_until_done

# The kind of job that each is resumed as, and the page that shows it, unless it is this one.
_RESUMED_AS: dict[JobKind, tuple[str, str | None]] = {
    "run": ("Train", "pages/train.py"),
    "comparison": ("Compare methods", "pages/methods.py"),
    "recommendation": ("recommendation", None),
}


def interrupted_work() -> None:
    """Offer to resume all that was interrupted, of any kind."""
    job = session.job(_RESUMED_AS["recommendation"][0])
    if job and job.active:
        st.caption("The recommendation will be on the Gerrymander page, under “What to protect”.")
        watch_until_done(job)
    show_failure(job)
    offer_to_resume(session.workspace().interrupted_work())


def offer_to_resume(folders: list[Path]) -> None:
    for folder in [] if session.busy() else folders:
        key = "-".join(folder.parts[-2:])
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            with session.showing_errors():
                pending = read_pending(folder)
                st.markdown(session.literal(_describe(folder, pending)))
                if st.button("Resume", key=f"resume-{key}", type="primary"):
                    _start(folder, pending.kind)
            kept = "Its finished runs stay." if (folder / COMPARISON).exists() else ""
            if widgets.delete_button("the unfinished work", kept, f"unfinished-{key}", "Discard"):
                session.workspace().delete_unfinished(folder)
                st.rerun()


def import_form() -> Path | None:
    """The folder of the run, once one has been added."""
    with st.popover("Open a run that was exported"), session.showing_errors():
        file = st.file_uploader(
            "Its zip file", help="From “The whole run (zip)”, under More files."
        )
        if file and st.button("Add it to my runs", type="primary"):
            return session.workspace().import_run(file.name, file.getvalue())
    return None


def _describe(folder: Path, pending: Pending) -> str:
    about = f"{pending.started.astimezone():%d %b, %H:%M}, {pending.scene.name}"
    if not pending.recommendation:
        about += f", {GOAL_TITLES[pending.settings.goal].lower()}"
    if pending.kind == "run":
        start = "its base model" if (folder / CHECKPOINT).exists() else "the start"
        return f"A run was interrupted or cancelled ({about}). It can go on from {start}."
    finished = len(list(folder.rglob(RECORD)))
    start = f"run {finished + 1}" if finished else "the start"
    return f"A {pending.kind} was interrupted or stopped ({about}). It can go on from {start}."


def _start(folder: Path, kind: JobKind) -> None:
    job_kind, page = _RESUMED_AS[kind]
    scene_key = folder.parent.name
    if page and session.workspace().has_scene(scene_key):
        session.take_scene(scene_key)
    about = scene_key if kind == "run" else str(folder)
    session.start_job(job_kind, partial(_resume, folder), about, [folder])
    if kind == "run":
        subjects.await_run(folder)
    if page:
        st.switch_page(page)
    st.rerun()


def _resume(folder: Path, on_progress: OnProgress, stop: threading.Event) -> None:
    from spatialfair_core.jobs.resume import resume  # torch loads off the page's thread

    resume(folder, on_progress=on_progress, stop=stop)
