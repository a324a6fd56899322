"""A run's model, applied to an image of the same kind."""

import functools
import tempfile
import threading
from pathlib import Path

import streamlit as st

from spatialfair_core.data.class_rasters import read_overview
from spatialfair_core.io.output_files import staged
from spatialfair_core.jobs.progress import OnProgress, cancelling
from spatialfair_core.names import listed
from spatialfair_core.presentation.figures.class_table import class_key
from spatialfair_core.store.keys import fingerprint
from spatialfair_core.store.notes import Note, read_note
from spatialfair_core.store.run import Run
from spatialfair_core.store.stored_scenes import Upload, keep_files
from spatialfair_core.store.workspace import MAPPED
from spatialfair_core.ui import controls, downloads, layout, maps, saved, session, state
from spatialfair_core.ui.file_inputs import choose_files, local_files_toggle, name_of, version_of
from spatialfair_core.ui.job_controls import show_failure, watch_until_done
from spatialfair_core.ui.state import Choice

_KIND, _WARNINGS = "a new image", "warnings.txt"
_FILES, _SAME_UNITS = Choice("new-image", shared=True), Choice("same-units", shared=True)

_overview = functools.lru_cache(maxsize=4)(read_overview)


def apply_form(run: Run) -> None:
    workspace, scene, job = session.workspace(), run.record.scene, session.job(_KIND)
    results = saved.Results("map", workspace.mapping_folders(run), MAPPED, shared=True)
    if scene.repaired:
        st.caption("It needs the same classes, as probabilities if the first map had them.")
    else:
        st.caption(f"It needs the same {len(scene.bands)} bands, in the same order and units.")
    label = "Map to repair" if scene.repaired else "New image"
    with state.recording() as choices:
        files = choose_files(
            _FILES, label, session.literal(", ".join(scene.bands)), local_files_toggle()
        )
    question = Note(
        "", choices, listed(map(name_of, files), 3), fingerprint(*map(version_of, files))
    )
    if job and job.active:
        watch_until_done(job)
        return
    show_failure(job)
    same_units = bool(job and job.error) and controls.toggle(
        _SAME_UNITS.of(question.basis),
        "It is in the same units",
        help="Map it although its values suggest otherwise.",
    )
    if files and st.button("Map it", type="primary", disabled=session.busy()):
        new = workspace.new_mapping_folder(run)
        results.start(_KIND, new, question, functools.partial(_map, run, files, same_units, new))
    folder = results.answer_to(question, st.container())
    if folder and results.is_whole(folder):
        _show(run, folder)
    results.menu(folder)


def _map(
    run: Run,
    files: list[Path | Upload],
    same_units: bool,
    folder: Path,
    on_progress: OnProgress,
    stop: threading.Event,
) -> None:
    from spatialfair_core.jobs.prediction import predict  # torch loads off the page's thread

    with tempfile.TemporaryDirectory() as scratch, staged(folder, last=MAPPED) as stage:
        paths = [Path(scratch, each) for each in keep_files(Path(scratch), "image", files)]
        report = cancelling(on_progress, stop)
        warnings = predict(run, paths, stage / MAPPED, same_units=same_units, on_progress=report)
        (stage / _WARNINGS).write_text("\n".join(warnings), "utf-8")


def _show(run: Run, folder: Path) -> None:
    for warning in (folder / _WARNINGS).read_text("utf-8").splitlines():
        st.warning(session.literal(warning))
    layer = _overview(folder / MAPPED, run.record.scene.legend)
    maps.show_map(layer.frame, "mapped", below=[maps.layer_url(layer)])
    st.html(class_key(layer.legend))
    name = session.file_name(Path(read_note(folder).words).stem, "-prediction", run.record.notice)
    with layout.row():
        downloads.map_buttons(run, name, (folder / MAPPED).read_bytes, "Its map")
