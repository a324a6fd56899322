"""Which partitionings to protect, so as to leave the least room for bias."""

import functools
import threading
from pathlib import Path

import streamlit as st

from spatialfair_core.data.scene import Scene
from spatialfair_core.data.sources import count_by_partition
from spatialfair_core.geometry.frame import Frame
from spatialfair_core.geometry.partitioning import Partitioning
from spatialfair_core.io.border_files import read_borders
from spatialfair_core.io.csv_files import Row
from spatialfair_core.jobs.progress import OnProgress
from spatialfair_core.metrics.scores import parse_score
from spatialfair_core.names import counted
from spatialfair_core.presentation.figures.score_layers import by_name
from spatialfair_core.presentation.findings.search_leads import recommendation_lead
from spatialfair_core.store.keys import fingerprint
from spatialfair_core.store.notes import Note
from spatialfair_core.store.recommendation import (
    ATTACK_TARGET,
    RECOMMENDATION,
    RECOMMENDATION_JSON,
    Protection,
)
from spatialfair_core.training.settings import Settings
from spatialfair_core.ui import controls, downloads, layout, maps, saved, session, state
from spatialfair_core.ui.gerrymander.search_view import keep_button
from spatialfair_core.ui.job_controls import job_status, watch_until_done
from spatialfair_core.ui.scene_board import scene_board
from spatialfair_core.ui.score_maps import titled_map
from spatialfair_core.ui.state import Choice
from spatialfair_core.ui.subjects import choose_score
from spatialfair_core.ui.train.run_shelf import offer_to_resume

KIND = "recommendation"

_COUNT = Choice("plans")
_GAPS = (
    "Gap that a fresh search finds",
    f"Gap that an attacker reaches on {ATTACK_TARGET}",
    "Audited gap before the attack",
    "Audited gap after it",
)


def recommend(screen: layout.Screen) -> None:
    """It trains models of its own, so it depends on no run."""
    workspace, key = session.workspace(), session.scene_key()
    scene, job = session.trainable_scene(), session.job(KIND)
    results = saved.Results(KIND, workspace.recommendation_folders(key), RECOMMENDATION)
    results.follow_link()
    with layout.row(screen.controls), state.recording() as choices:
        score = choose_score(scene.legend)
        count = controls.number(_COUNT, "Plans in the set", 1, 6, 3, help="How many to recommend.")
        pressed = st.button("Recommend", type="primary", disabled=session.busy())
    words = f"{counted(count, 'plan')} for {parse_score(score, scene.legend).title}"
    question = Note("", choices, words, fingerprint(workspace.scene_digests(key)))
    if pressed:
        new = workspace.new_recommendation_folder(key)
        results.start(KIND, new, question, functools.partial(_work, scene, new, score, count))
    folder = results.answer_to(question, screen.notices)
    with screen.controls:
        job_status(job, watch_until_done)
        offer_to_resume([each for each in workspace.interrupted_work() if each == folder])
        st.caption(
            "A search finds the borders under which a model looks worst. They are protected, the "
            "model is trained again, and this repeats. Then the set is attacked, beside as many "
            "grids. That takes about a minute on the samples."
        )
    if folder and results.is_whole(folder):
        _show(screen, scene, folder)
    else:
        sentence = "Which few partitionings, once protected, leave the least room to hide bias?"
        scene_board(screen, sentence if session.busy() else f"{sentence} Press Recommend.")
    results.menu(folder, "A set that you kept as a partitioning stays.")


def _work(
    scene: Scene,
    folder: Path,
    score: str,
    count: int,
    on_progress: OnProgress,
    stop: threading.Event,
) -> None:
    from spatialfair_core.jobs.recommendation import recommend  # torch loads off the page's thread

    recommend(scene, folder, Settings(score=score), count=count, on_progress=on_progress, stop=stop)


def _show(screen: layout.Screen, scene: Scene, folder: Path) -> None:
    result = RECOMMENDATION_JSON.read(folder / RECOMMENDATION)
    screen.lead(recommendation_lead(result))
    plans = [_plan(folder / name, scene.frame, n) for n, name in enumerate(result.plans, 1)]
    for column, plan in zip(screen.board.columns(len(plans), gap="xsmall"), plans, strict=True):
        shading = by_name(plan, count_by_partition(scene.labels, plan))
        with column:
            picture = {
                "below": [maps.backdrop_url(scene)],
                "partitioning": plan,
                "shading": shading,
            }
            titled_map(plan.name, "", scene.labels, plan.name, **picture)
    rows = [*map(_in_points, result.protections)]
    st.dataframe(rows, hide_index=True, placeholder="")
    st.caption("Average gaps on test pixels. Lower leaves less room.")
    with layout.row():
        keep_button(plans, "Keep the set as a partitioning", "Recommended set")
        downloads.table_button(rows, "protection")


def _in_points(each: Protection) -> Row:
    gaps = zip(_GAPS, (each.searched, each.hidden, *(each.audited or (None, None))), strict=True)
    figures = {f"{title}, in points": gap and round(100 * gap, 1) for title, gap in gaps}
    return {"Protected": each.protection} | figures


@functools.lru_cache(maxsize=24)
def _plan(path: Path, frame: Frame, number: int) -> Partitioning:
    return read_borders(path, frame, f"Recommended plan {number}")
