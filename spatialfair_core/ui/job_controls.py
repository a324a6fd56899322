"""Progress, Pause, Resume and Stop for a background job."""

import functools
from collections.abc import Callable

import streamlit as st

from spatialfair_core.jobs.queue import Job
from spatialfair_core.ui.session import literal

POLL_SECONDS = 0.75
IDLE_POLL_SECONDS = 1.5

Draw = Callable[[], None]


def following(job: Job | None) -> Callable[[Draw], Draw]:
    """Makes a fragment that is redrawn while `job` works. It must show `job_controls`.

    In line or paused, only those are redrawn: a class's idle maps would starve the job that runs.
    """

    def decorate(draw: Draw) -> Draw:
        drawn_for = _phase(job)

        def keep_pace() -> None:
            if _phase(job) != drawn_for:
                st.rerun()  # only a full run can change the polling

        @st.fragment(run_every=POLL_SECONDS if drawn_for == "working" else None)
        @functools.wraps(draw)
        def fragment() -> None:
            keep_pace()
            draw()
            keep_pace()

        return fragment

    return decorate


def _phase(job: Job | None) -> str:
    if not (job and job.active):
        return "over"
    return "idle" if job.place or job.held else "working"


def job_controls(job: Job) -> None:
    (_idle_controls if _phase(job) == "idle" else _controls)(job)


@st.fragment(run_every=IDLE_POLL_SECONDS)
def _idle_controls(job: Job) -> None:
    if _phase(job) != "idle":  # its turn has come, or another tab has resumed it
        st.rerun()
    _controls(job)


def _controls(job: Job) -> None:
    state, progress, left = job.state, job.progress, job.seconds_left
    status = f"{progress.stage}: {progress.share:.0%}"
    if state == "paused":
        status = f"Paused at {progress.share:.0%}"
    elif state == "queued":
        status = f"Waiting for the processor: number {job.place} in line, at {progress.share:.0%}"
    elif state == "stopping":
        status = f"Stopping, and keeping the best result so far: {progress.share:.0%}"
    elif left is not None:
        status += f", about {left:.0f} s left" if left < 90 else f", about {left / 60:.0f} min left"

    with st.container(horizontal=True, vertical_alignment="center"):
        st.progress(progress.share, literal(status))
        if state == "paused":
            st.button("Resume", on_click=job.resume, type="primary")
        else:
            st.button("Pause", on_click=job.pause, disabled=state == "stopping")
        if state == "stopping":
            st.button("Cancel", on_click=job.cancel, help="Do not wait for it to be saved.")
        else:
            st.button("Stop", on_click=job.stop, help="End now, and keep the best result so far.")


def show_failure(job: Job | None) -> None:
    if job and job.error:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.error(literal(f"The work failed. {job.error}"))
            st.button("Dismiss", on_click=setattr, args=(job, "error", None))


def job_status(job: Job | None, while_active: Callable[[Job], None] = job_controls) -> None:
    """Its controls while it works, and afterwards any failure."""
    if job and job.active:
        while_active(job)
    else:
        show_failure(job)


def watch_until_done(job: Job, draw_more: Draw = lambda: None) -> None:
    """For work whose result only a full run of the page can show."""

    @following(job)
    def controls() -> None:
        if not job.active:  # it may have ended just before the fragment was made
            st.rerun()
        job_controls(job)
        draw_more()

    controls()
