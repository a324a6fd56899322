"""Train: can the model, or a finished map, be made fairer? Or less fair?"""

import streamlit as st

from spatialfair_core.presentation.findings.run_findings import live_headline
from spatialfair_core.ui import session
from spatialfair_core.ui.job_controls import following, job_controls, show_failure
from spatialfair_core.ui.train.run_board import empty_board, run_board
from spatialfair_core.ui.train.run_results import run_details, run_finding
from spatialfair_core.ui.train.run_shelf import interrupted_runs
from spatialfair_core.ui.train.train_form import repair_form, train_form

st.title("Train")
workspace, scene, shelf = session.workspace(), session.scene_to_improve(), session.shelf()
job = session.job("Train")


def setup() -> None:
    if request := (repair_form if scene.is_finished_map else train_form)(scene, shelf):
        work = request.work(scene)
        session.start_job("Train", work, about=workspace.scene_key)
        st.rerun()


def waiting() -> None:
    if entries := shelf.entries():
        shown = next(iter(entries.values())).partitionings[-1]
        empty_board(scene.labels, shown, repair=scene.is_finished_map)


@following(job)
@session.showing_errors()
def page() -> None:
    summary, controls, board, details = (st.container() for _ in range(4))
    if job and job.active:
        replay = job.progress.replay
        with summary:
            session.finding(live_headline(replay, repair=scene.is_finished_map))
        with controls:
            job_controls(job)
        if replay and job.about == workspace.scene_key:
            with board:
                run_board(replay, scene.labels, shelf.partitionings(), None)
        elif replay:
            other = workspace.scene_titles().get(job.about, "another scene")
            board.info(
                session.literal(f"This run is on {other}. Choose it in the sidebar to watch.")
            )
        else:
            with board:
                waiting()
        return

    run = workspace.newest_run(workspace.scene_key)
    with summary:
        show_failure(job)
        interrupted_runs(workspace.scene_key)
        if run:
            run_finding(run)
        elif scene.is_finished_map:
            session.finding(
                f"Press Start to repair “{scene.name}” from its labels, most of all where it is "
                "worst. Your file stays as it is."
            )
        else:
            session.finding(
                f"Press Start to train a base model on {scene.name}, see where it does "
                "badly, and watch it become fairer."
            )
    with controls:
        setup()
    if run:
        with board:
            shown = run_board(run.replay, run.labels, workspace.partitionings_for(run), run)
        with details:
            run_details(run, shown)
    else:
        with board:
            waiting()


page()
