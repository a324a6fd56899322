"""A run's model, applied to an image that is uploaded."""

import tempfile
import threading
from dataclasses import dataclass, field
from pathlib import Path

import streamlit as st

from spatialfair_core.runs.progress import OnProgress, cancelling
from spatialfair_core.runs.run import Run
from spatialfair_core.ui import session
from spatialfair_core.ui.job_controls import show_failure, watch_until_done
from spatialfair_core.workspace.stored_scenes import Upload, keep_files

_KIND = "a new image"


@dataclass
class _Mapped:
    """The job fills it in."""

    stem: str
    content: bytes = b""
    warnings: list[str] = field(default_factory=list)


def apply_form(run: Run) -> None:
    bands, job, key = run.record.scene.bands, session.job(_KIND), f"mapped-{run.folder}"
    files = st.file_uploader(
        f"An image with the same {len(bands)} bands, in the same order and units",
        accept_multiple_files=True,
        help=session.literal(", ".join(bands)),
        key=f"new-image-{run.folder.name}",
    )
    if job and job.active:
        watch_until_done(job)
        return
    show_failure(job)
    if files and st.button("Map it", type="primary", disabled=session.busy()):
        st.session_state[key] = _start(run, [(each.name, each.getvalue()) for each in files])
        st.rerun()
    if (mapped := st.session_state.get(key)) and mapped.content:
        for warning in mapped.warnings:
            st.warning(session.literal(warning))
        name = session.file_name(mapped.stem, "-prediction.tif")
        st.download_button("Download its map (GeoTIFF)", mapped.content, name, on_click="ignore")


def _start(run: Run, uploads: list[Upload]) -> _Mapped:
    mapped = _Mapped(f"{'demonstration-' if run.record.notice else ''}{Path(uploads[0][0]).stem}")

    def work(on_progress: OnProgress, stop: threading.Event) -> None:
        from spatialfair_core.runs.applying import predict  # torch loads off the page's thread

        with tempfile.TemporaryDirectory() as scratch:
            paths = [Path(scratch, each) for each in keep_files(Path(scratch), "image", uploads)]
            out, report = Path(scratch, "map.tif"), cancelling(on_progress, stop)
            mapped.warnings = predict(run, paths, out, on_progress=report)
            mapped.content = out.read_bytes()

    session.start_job(_KIND, work)
    return mapped
