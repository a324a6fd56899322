"""Queue several methods and seeds, and show how they did."""

import threading
from pathlib import Path
from typing import Any

import streamlit as st

from spatialfair_core.choices import GOAL_TITLES, METHOD_TITLES, compared_methods
from spatialfair_core.data.scene import Scene
from spatialfair_core.jobs.progress import OnProgress
from spatialfair_core.jobs.queue import Job
from spatialfair_core.names import counted
from spatialfair_core.presentation.figures.comparisons import method_scores, trade_off
from spatialfair_core.presentation.findings.run_leads import comparison_lead
from spatialfair_core.presentation.reports.builder import report_comparison
from spatialfair_core.store.comparison import COMPARISON, open_comparison
from spatialfair_core.store.keys import fingerprint
from spatialfair_core.store.notes import Note, read_note
from spatialfair_core.ui import controls, downloads, layout, saved, session, state, widgets
from spatialfair_core.ui.job_controls import job_controls, show_failure
from spatialfair_core.ui.scene_board import scene_board
from spatialfair_core.ui.state import Choice
from spatialfair_core.ui.train.request import Request
from spatialfair_core.ui.train.run_board import run_board
from spatialfair_core.ui.train.run_shelf import offer_to_resume
from spatialfair_core.ui.train.train_form import train_form

KIND = "Compare methods"

_METHODS, _ALPHAS, _SEEDS, _SHOWN_ALPHA = map(Choice, ("methods", "alphas", "seeds", "at-alpha"))
_ALPHA_TITLES = {alpha: f"{100 * alpha:g}" for alpha in (0.0025, 0.005, 0.01, 0.02, 0.04)}


def compare_methods(screen: layout.Screen) -> None:
    workspace, key, job = session.workspace(), session.scene_key(), session.job(KIND)
    scene = session.trainable_scene()
    if job and job.active:
        _live(screen, scene, job)
        return
    results = saved.Results("comparison", workspace.comparison_folders(key), COMPARISON, _coverage)
    results.follow_link()
    with screen.controls:
        show_failure(job)
        offer_to_resume(workspace.interrupted_comparisons(key))
        with state.recording() as choices:
            form = train_form(scene, comparing=True)
            queue = _queue_form(form.settings["goal"])
        borders = [saved.borders_basis(each) for group in form.groups for each in group]
        words = [
            GOAL_TITLES[form.settings["goal"]],
            counted(len(queue["methods"]), "method"),
            counted(len(queue["seeds"]), "seed"),
        ]
        basis = fingerprint(workspace.scene_digests(key), borders)
        question = Note("", choices, " · ".join(words), basis)
        with session.showing_errors():
            if form.started:
                _start(results, question, scene, form.request(scene), queue)
    folder = results.answer_to(question, screen.notices)
    results.menu(folder, "Its runs go too.")
    if folder and results.is_whole(folder):
        _show(screen, folder)
        return
    if folder:
        screen.notice("The last comparison for this question ended before its first run did.")
    scene_board(
        screen, "Which method works best here? Press Start to train each from one base model."
    )


def _live(screen: layout.Screen, scene: Scene, job: Job) -> None:
    with screen.controls:
        job_controls(job)
    if (replay := job.progress.replay) and Path(job.about).parent.name == session.scene_key():
        settings = replay.config.settings
        screen.notices.caption(
            f"In training: {METHOD_TITLES[replay.config.method]}, seed {settings.seed}."
        )
        run_board(screen, replay, scene.labels, session.shelf().partitionings(), None)
    else:
        scene_board(screen, "Each method is trained in turn, and then they are ranked.")


def _queue_form(goal: str) -> dict[str, Any]:
    left, middle, right = st.columns([7, 2, 1.5])
    with left:
        methods = controls.multiselect(
            _METHODS.of(goal),
            "Methods",
            METHOD_TITLES,
            compared_methods(with_regional=goal == "fair"),
            wrap=True,
            help="The controls show how much of a gain comes from training alone. With regional "
            "repair among them, all are judged on unseen blocks.",
        )
    with middle:
        explanation = (
            "The most overall score to give up. Choose several to see what fairness costs."
        )
        alphas = controls.multiselect(
            _ALPHAS, "α, in points", _ALPHA_TITLES, [0.01], help=explanation
        )
    with right:
        seeds = controls.number(_SEEDS, "Seeds", 1, 10, 3, help="Repeats, each with its own split.")
    return {"methods": methods, "alphas": alphas, "seeds": range(seeds)}


def _start(
    results: saved.Results, question: Note, scene: Scene, request: Request, queue: dict[str, Any]
) -> None:
    folder = session.workspace().new_comparison_folder(session.scene_key())
    options: dict[str, Any] = queue | {"protect": request.protect, "target": request.target}

    def work(on_progress: OnProgress, stop: threading.Event) -> None:
        from spatialfair_core.jobs.comparison import compare  # torch loads off the page's thread

        compare(scene, folder, request.settings, **options, on_progress=on_progress, stop=stop)

    results.start(KIND, folder, question, work)


def _coverage(folder: Path) -> str:
    comparison = open_comparison(folder)
    goal = "" if read_note(folder).words else GOAL_TITLES[comparison.settings.goal]
    return goal if comparison.finished == comparison.planned else f"{goal} stopped".strip()


def _show(screen: layout.Screen, folder: Path) -> None:
    comparison = open_comparison(folder)
    alpha = comparison.alphas[0]
    with screen.tools:
        if len(comparison.alphas) > 1:
            titles = {each: f"At α {100 * each:g}" for each in comparison.alphas}
            alpha = controls.tabs(_SHOWN_ALPHA, "At α", titles)
        stem = session.file_name(comparison.scene, "-methods", comparison.notice)
        downloads.report_button(lambda: report_comparison(folder), stem)
        downloads.table_button(comparison.rows(), stem)
    screen.notice(comparison.notice)
    screen.lead(comparison_lead(comparison, alpha))
    with screen.board:
        widgets.charts(method_scores(comparison, alpha), "methods")
        st.caption(
            f"{comparison.coverage} Marks are means on test pixels, and whiskers span the seeds; "
            "the dashed line is the base model. Each run's maps are on the Runs page."
        )
    st.markdown(session.literal(comparison.headline(alpha)))
    st.subheader("What it costs", anchor=False)
    widgets.chart(trade_off(comparison), "trade-off")
    if len(comparison.alphas) == 1:
        st.caption("Compare at several values of α to turn each mark into a curve.")
