"""A run's model, applied to an image of the same kind."""

import tempfile
import threading
from dataclasses import dataclass, field
from pathlib import Path

import streamlit as st

from spatialfair_core.jobs.progress import OnProgress, cancelling
from spatialfair_core.store.run import Run
from spatialfair_core.store.stored_scenes import Upload, keep_files
from spatialfair_core.ui import downloads, session
from spatialfair_core.ui.file_inputs import choose_files, local_files_toggle
from spatialfair_core.ui.job_controls import show_failure, watch_until_done

_KIND = "a new image"


@dataclass
class _Mapped:
    """The job fills it in."""

    stem: str = ""
    content: bytes = b""
    units_doubted: bool = False
    warnings: list[str] = field(default_factory=list)


def apply_form(run: Run) -> None:
    bands, job, key = run.record.scene.bands, session.job(_KIND), f"mapped-{run.folder}"
    if run.record.scene.repaired:
        st.caption("It needs the same classes, as probabilities if the first map had them.")
    else:
        st.caption(f"It needs the same {len(bands)} bands, in the same order and units.")
    label = "Map to repair" if run.record.scene.repaired else "New image"
    files = choose_files(label, session.literal(", ".join(bands)), local_files_toggle("new"))
    if job and job.active:
        watch_until_done(job)
        return
    show_failure(job)
    mapped = st.session_state.get(key)
    same_units = bool(mapped and mapped.units_doubted) and st.checkbox(
        "It is in the same units", help="Map it although its values suggest otherwise."
    )
    if files and st.button("Map it", type="primary", disabled=session.busy()):
        st.session_state[key] = _start(run, files, same_units)
        st.rerun()
    if mapped and mapped.content:
        for warning in mapped.warnings:
            st.warning(session.literal(warning))
        name = session.file_name(mapped.stem, "-prediction", run.record.notice)
        with st.container(horizontal=True):
            downloads.map_buttons(run, name, lambda: mapped.content, "Its map")


def _start(run: Run, files: list[Path | Upload], same_units: bool) -> _Mapped:
    mapped = _Mapped()

    def work(on_progress: OnProgress, stop: threading.Event) -> None:
        from spatialfair_core.jobs import (
            model_inputs,
            prediction,  # torch loads off the page's thread
        )

        with tempfile.TemporaryDirectory() as scratch:
            paths = [Path(scratch, each) for each in keep_files(Path(scratch), "image", files)]
            out, report = Path(scratch, "map.tif"), cancelling(on_progress, stop)
            try:
                mapped.warnings = prediction.predict(
                    run, paths, out, same_units=same_units, on_progress=report
                )
            except model_inputs.OtherUnitsError:
                mapped.units_doubted = True
                raise
            mapped.stem = paths[0].stem
            mapped.content = out.read_bytes()

    session.start_job(_KIND, work, needs=[run.folder])
    return mapped
