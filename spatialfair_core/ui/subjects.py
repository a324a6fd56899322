"""Choosing the map that the Compare and Gerrymander pages look at."""

import functools
from pathlib import Path

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from spatialfair_core.audit.auditor import Auditor
from spatialfair_core.data.samples import SAMPLES
from spatialfair_core.data.scene import Scene
from spatialfair_core.data.scored_map import ScoredMap
from spatialfair_core.errors import InputError
from spatialfair_core.geometry.frame import Frame
from spatialfair_core.names import distinct_names
from spatialfair_core.presentation.findings.run_findings import run_title
from spatialfair_core.store.run import Run, open_run
from spatialfair_core.training.settings import Settings
from spatialfair_core.ui import session
from spatialfair_core.ui.job_controls import watch_until_done
from spatialfair_core.ui.train.request import Request
from spatialfair_core.ui.train.train_form import choose_score

_FIRST_MODEL = "first model"


def choose_subject() -> Auditor | None:
    """The finished map that is open, or one of the scene's runs. None while there is none."""
    scene, (left, middle, right) = session.scene(), st.columns([5, 3, 3])
    if isinstance(scene, ScoredMap):
        scored = scene
        if scene.notes:
            st.caption(session.literal(" ".join(scene.notes)))
        if repair := _choose_repair(left, scene):
            scored = repair.scored_map
    elif run := choose_scene_run(left, scene):
        scored = run.scored_map
    else:
        return None
    if scored.rival:
        names = distinct_names([scored.name, scored.rival_name])
        if middle.selectbox("Model", names, help="Whose map to judge.") != names[0]:
            scored = session.swapped(scored)
    if scored.origin.notice:
        st.warning(scored.origin.notice)
    score = choose_score(right if scored.rival else middle, scored.legend)
    return session.auditor(scored, score)


def _choose_repair(container: DeltaGenerator, scored: ScoredMap) -> Run | None:
    """None is the finished map itself."""
    workspace = session.workspace()
    folders = workspace.run_folders(workspace.scene_key)
    names = distinct_names([scored.name, *(_title(each, with_scene=False) for each in folders)])
    name = container.selectbox(
        "Map",
        names,
        disabled=not folders,
        help="Its repairs from the Train page are here too. Choose another map in the sidebar.",
    )
    return _run_on(scored.frame, folders[names.index(name) - 1]) if name != names[0] else None


def _run_on(frame: Frame, folder: Path) -> Run:
    if (run := session.workspace().run(folder)).frame != frame:
        raise InputError("The scene's files have changed since this run. Train a new one.")
    return run


def choose_scene_run(container: DeltaGenerator, scene: Scene) -> Run | None:
    """None while the scene has no run. For a sample, one is then started."""
    workspace = session.workspace()
    key = workspace.scene_key
    if not (folders := workspace.run_folders(key) + workspace.compared_run_folders(key)):
        _train_first_model(scene)
        return None
    label = "Run, scored on its test pixels"
    return _run_on(scene.frame, choose_run(container, label, folders, f"subject-{folders[0]}"))


def choose_run(
    container: DeltaGenerator,
    label: str,
    folders: list[Path],
    key: str,
    *,
    with_scene: bool = False,
) -> Path:
    titles = dict(
        zip(folders, distinct_names(_title(each, with_scene) for each in folders), strict=True)
    )
    return container.selectbox(
        label,
        folders,
        format_func=titles.__getitem__,
        key=key,
        persist_state="session",
        help="Each training is kept as a run. The newest is first.",
    )


def _train_first_model(scene: Scene) -> None:
    workspace, job = session.workspace(), session.job()
    if job and job.active:
        session.finding("A model is needed first. This page opens as soon as the work below ends.")
        watch_until_done(job)
        return
    session.finding(
        f"“{scene.name}” has no model yet. Train one, or load a finished map on the Data page."
    )
    tried = bool(job and job.kind == _FIRST_MODEL and job.error)
    if job and tried:
        st.error(session.literal(str(job.error)))
    if (workspace.scene_key in SAMPLES and not tried) or st.button(
        "Train a base model", type="primary"
    ):
        request = Request(Settings(goal="none"), None, None)
        session.start_job(_FIRST_MODEL, request.work(scene))
        st.rerun()


@functools.lru_cache(maxsize=1000)
def _title(folder: Path, with_scene: bool) -> str:
    try:
        record = open_run(folder).record
        return f"{record.scene.name} · {run_title(record)}" if with_scene else run_title(record)
    except InputError:
        return f"{folder.name} (cannot be opened)"
