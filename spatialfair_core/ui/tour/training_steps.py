"""Steps 4 and 5: training for fairness, and training to hide bias."""

import functools

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from spatialfair_core.audit.assessment import PartitioningScores
from spatialfair_core.figures.audit_charts import gap_changes
from spatialfair_core.figures.scales import Scale
from spatialfair_core.figures.score_layers import by_change
from spatialfair_core.lesson import conclusions, experiments
from spatialfair_core.lesson.experiments import AUDITED, FAIR, HIDDEN, STATES, TourRun
from spatialfair_core.runs.run import BeforeAfter, Run
from spatialfair_core.training.replay import Replay
from spatialfair_core.ui import maps, widgets
from spatialfair_core.ui.compare.shared import preset_two_models
from spatialfair_core.ui.tour import step
from spatialfair_core.ui.tour.step import Outcome
from spatialfair_core.ui.train.train_form import preset
from spatialfair_core.workspace.jobs import Job
from spatialfair_core.workspace.shelf import DEFAULT_FAMILY

_HEIGHT = 180
_OTHER_CHECKS = ("3x2", "4x2", "1x5", "4x4", "5x5", STATES)


def draw_training(controls: DeltaGenerator) -> Outcome | Job:
    if not (run := FAIR.result()):
        return _live(FAIR, STATES, "Training")
    replay = run.replay
    steps = replay.kept - replay.base
    position = replay.base + controls.select_slider(
        "Replay the training",
        range(max(steps, 1) + 1),
        steps,
        format_func=lambda at: "Before" if not at else "After" if at >= steps else f"Step {at}",
        key="tour-replay",
        help="Each step is one moment of the training that made the model on the right.",
    )
    if position >= replay.kept:
        scores = _on_test_pixels(run, STATES)
        before, after, heading = scores.base[STATES], scores.model[STATES], "Trained for fairness"
    else:
        before, after, heading = *_on_validation_pixels(replay, STATES, position), "In training"
    _pair(STATES, before, after, heading)
    _gains(before, after)
    st.caption(
        "Scored on test pixels, which played no part in training."
        if position >= replay.kept
        else "Scored on validation pixels, a smaller sample, so the figures differ a little."
    )

    def hand_over() -> None:
        step.adopt(run)
        preset(goal="fair", protect=[DEFAULT_FAMILY, STATES])

    return Outcome(conclusions.of_training(before, after), hand_over)


def draw_hiding(controls: DeltaGenerator) -> Outcome | Job:
    if not (run := HIDDEN.result()):
        return _live(HIDDEN, AUDITED[-1], "Being tampered with")
    checks = controls.pills(
        "Also check these borders",
        _OTHER_CHECKS,
        selection_mode="multi",
        key="tour-checks",
        help="4x2 is a grid of 4 rows and 2 columns.",
    )
    everything, shown = _on_test_pixels(run, *AUDITED, *checks), (*AUDITED, *checks)[-1]
    _pair(shown, everything.base[shown], everything.model[shown], "Tampered with")
    widgets.chart(gap_changes(everything, len(AUDITED)), "tour-gaps")

    def hand_over() -> None:
        step.adopt(run)
        preset_two_models(shown)

    others = _on_test_pixels(run, *checks) if checks else None
    return Outcome(conclusions.of_hiding(run.scores, others), hand_over)


def _live(tour_run: TourRun, name: str, heading: str) -> Job:
    job = tour_run.job()
    if not (replay := job.progress.replay):
        return step.land_cover(job)
    _pair(name, *_on_validation_pixels(replay, name, len(replay.snapshots) - 1), heading)
    return job


def _pair(name: str, before: PartitioningScores, after: PartitioningScores, heading: str) -> None:
    scale, partitioning = Scale.around(before.scores), experiments.borders()[name]
    sides = zip(st.columns(2), ("Base model", heading), (before, after), strict=True)
    for place, (column, title, scores) in enumerate(sides):
        with column:
            step.score_map(place, title, partitioning, scores, scale, height=_HEIGHT)
    step.legend(scale)


def _gains(before: PartitioningScores, after: PartitioningScores) -> None:
    states, scale = experiments.borders()[STATES], Scale.of_change()
    left, right = st.columns(2, vertical_alignment="center")
    with left:
        shading = by_change(before, after, "Score", scale)
        maps.show_map(
            states.frame,
            "tour-gains",
            partitioning=states,
            shading=shading,
            height=_HEIGHT,
            group="tour",
        )
    right.html(scale.legend("Who gains and who pays"))


def _on_validation_pixels(
    replay: Replay, name: str, position: int
) -> tuple[PartitioningScores, PartitioningScores]:
    before, after = replay.compare(experiments.borders()[name], position)
    return before[name], after[name]


@functools.lru_cache(maxsize=32)
def _on_test_pixels(run: Run, *names: str) -> BeforeAfter:
    return run.assess([experiments.borders()[name] for name in names])
