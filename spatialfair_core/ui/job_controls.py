"""Progress, Pause, Resume and Stop for a background job."""

import streamlit as st

from spatialfair_core.runs.jobs import Job
from spatialfair_core.ui.session import literal

POLL_SECONDS = 0.5


def poll_interval(job: Job | None) -> float | None:
    """For a fragment's `run_every`."""
    return POLL_SECONDS if job and job.active else None


def job_controls(job: Job) -> None:
    state, progress, left = job.state, job.progress, job.seconds_left
    status = f"{progress.stage}: {progress.share:.0%}"
    if state == "paused":
        status = f"Paused at {progress.share:.0%}"
    elif state == "queued":
        status = f"Waiting for the processor: number {job.place} in line, at {progress.share:.0%}"
    elif state == "stopping":
        status = "Stopping, and keeping the best result so far"
    elif left is not None:
        status += f", about {left:.0f} s left" if left < 90 else f", about {left / 60:.0f} min left"

    with st.container(horizontal=True, vertical_alignment="center"):
        st.progress(progress.share, literal(status))
        if state == "paused":
            st.button("Resume", on_click=job.resume, type="primary")
        else:
            st.button("Pause", on_click=job.pause, disabled=state == "stopping")
        st.button("Stop", on_click=job.stop, disabled=state == "stopping")


def show_failure(job: Job | None) -> None:
    if job and job.error:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.error(literal(f"The work failed. {job.error}"))
            st.button("Dismiss", on_click=setattr, args=(job, "error", None))


@st.fragment(run_every=POLL_SECONDS)
def watch_until_done(job: Job) -> None:
    """For work with nothing to show until it ends."""
    if not job.active:
        st.rerun()
    job_controls(job)
