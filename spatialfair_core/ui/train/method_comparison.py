"""Queue several methods and seeds, and show how they did."""

import threading
from pathlib import Path

import streamlit as st

from spatialfair_core.choices import METHOD_TITLES, compared_methods
from spatialfair_core.jobs.progress import OnProgress
from spatialfair_core.names import distinct_names
from spatialfair_core.presentation.figures.comparisons import method_scores, trade_off
from spatialfair_core.presentation.reports.builder import report_comparison
from spatialfair_core.store.comparison import COMPARISON, Comparison, open_comparison
from spatialfair_core.ui import downloads, session, widgets
from spatialfair_core.ui.job_controls import following, job_controls, show_failure
from spatialfair_core.ui.train.run_board import run_board
from spatialfair_core.ui.train.run_shelf import offer_to_resume
from spatialfair_core.ui.train.train_form import train_form

KIND = "Compare methods"
_ALPHAS = (0.0025, 0.005, 0.01, 0.02, 0.04)


def methods_page() -> None:
    job = session.job(KIND)

    @following(job)
    @session.showing_errors()
    def page() -> None:
        workspace = session.workspace()
        summary, controls, results, live = (st.container() for _ in range(4))
        saved = workspace.comparisons(workspace.scene_key)
        if job and job.active:
            with controls:
                job_controls(job)
            saved = {folder: each for folder, each in saved.items() if str(folder) == job.about}
            replay = job.progress.replay
            if replay and Path(job.about).parent.name == workspace.scene_key:
                with live:
                    st.subheader("The run in training")
                    run_board(replay, session.trainable_scene().labels, [], None)
        else:
            with controls:
                show_failure(job)
                offer_to_resume(workspace.interrupted_comparisons(workspace.scene_key))
                _queue_form()
        if saved:
            with results:
                sentence = _results(saved, bool(job and job.active))
        else:
            sentence = (
                "Which method works best here? Press Start to train each from the same base model."
            )
        with summary:
            session.finding(sentence)

    page()


def comparison_actions(folder: Path) -> None:
    """Beside one of its runs, which is the only way to a comparison whose scene was deleted."""
    if (folder / COMPARISON).exists():
        downloads.button(
            "Comparison's report",
            lambda: report_comparison(folder).html(),
            session.file_name("methods", "-report.html", open_comparison(folder).notice),
            "Of the comparison that this run belongs to.",
        )
    consequence = "It needs each of its runs, so they all go together."
    if session.delete_button("this run's comparison", consequence, folder.name):
        session.workspace().delete_comparison(folder)
        st.rerun()


def _queue_form() -> None:
    workspace, scene = session.workspace(), session.trainable_scene()
    columns = st.columns([9, 6, 2])
    methods = columns[0].multiselect(
        "Methods",
        METHOD_TITLES,
        compared_methods(with_regional=True),
        format_func=METHOD_TITLES.__getitem__,
        key="compared-methods",
        persist_state="session",
        wrap=True,
        help="The controls show how much of a gain comes from training alone. With regional "
        "repair among them, all are judged on unseen blocks.",
    )
    alphas = columns[1].multiselect(
        "α, in points",
        _ALPHAS,
        [0.01],
        format_func=lambda alpha: f"{100 * alpha:g}",
        key="compared-alphas",
        persist_state="session",
        help="The most overall score to give up. Choose several to see what fairness costs.",
    )
    seeds = columns[2].number_input(
        "Seeds",
        1,
        10,
        3,
        help="Repeats, each with its own split.",
        key="seeds",
        persist_state="session",
    )
    request = train_form(scene, session.shelf(), with_method=False)
    if request is None:
        return
    folder = workspace.new_comparison_folder(workspace.scene_key)

    def work(on_progress: OnProgress, stop: threading.Event) -> None:
        from spatialfair_core.jobs.comparison import (
            compare,  # torch loads off the page's thread
        )

        compare(
            scene,
            folder,
            request.settings,
            methods=methods,
            seeds=range(seeds),
            alphas=alphas,
            protect=request.protect,
            target=request.target,
            on_progress=on_progress,
            stop=stop,
        )

    session.start_job(KIND, work, about=str(folder), needs=[folder])
    st.rerun()


def _results(saved: dict[Path, Comparison], running: bool) -> str:
    titles = dict(zip(saved, distinct_names(each.title for each in saved.values()), strict=True))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        folder = st.selectbox(
            "Comparison",
            saved,
            format_func=titles.__getitem__,
            help="Every comparison on this scene is kept.",
        )
        comparison = saved[folder]
        alpha = st.selectbox(
            "At α",
            comparison.alphas,
            format_func=lambda a: f"{100 * a:g}",
            width=90,
            help="The most overall score that was given up.",
        )
        stem = session.file_name(comparison.scene, "-methods", comparison.notice)
        downloads.report_button(lambda: report_comparison(folder), stem)
        downloads.table_button(comparison.rows(), stem)
        if not running and session.delete_button(titles[folder], "Its runs go too.", folder.name):
            session.workspace().delete_comparison(folder)
            st.rerun()
    if comparison.notice:
        st.warning(comparison.notice)
    widgets.chart(method_scores(comparison, alpha), "methods")
    st.caption(
        f"{comparison.coverage} Marks are means on test pixels, and whiskers span the seeds; the "
        "dashed line is the base model. Each run's maps are on the Runs page."
    )
    st.subheader("What it costs")
    widgets.chart(trade_off(comparison), "trade-off")
    if len(comparison.alphas) == 1:
        st.caption("Compare at several values of α to turn each mark into a curve.")
    return comparison.headline(alpha)
