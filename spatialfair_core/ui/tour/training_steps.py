"""Steps 4 and 5: training for fairness, and training to hide bias."""

import functools
from contextlib import suppress
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from spatialfair_core.errors import InputError
from spatialfair_core.jobs.playback import play_back
from spatialfair_core.jobs.queue import TOUR_JOBS, Job
from spatialfair_core.metrics.assessment import PartitioningScores
from spatialfair_core.metrics.changes import BeforeAfter
from spatialfair_core.presentation.figures.audit_charts import gap_changes
from spatialfair_core.presentation.figures.scales import Scale
from spatialfair_core.presentation.figures.score_layers import by_change
from spatialfair_core.presentation.lesson import conclusions, experiments
from spatialfair_core.presentation.lesson.experiments import (
    AUDITED,
    BLIND,
    HIDDEN,
    REGIONAL,
    STATES,
)
from spatialfair_core.store.run import Run
from spatialfair_core.store.shelf import DEFAULT_FAMILY
from spatialfair_core.ui import maps, session, widgets
from spatialfair_core.ui.compare.shared import preset_two_models
from spatialfair_core.ui.tour import step
from spatialfair_core.ui.tour.step import Outcome
from spatialfair_core.ui.train.train_form import preset

_HEIGHT = 180
_OTHER_CHECKS = ("3x2", "4x2", "1x5", "4x4", "5x5", STATES)


def draw_training(controls: DeltaGenerator) -> Outcome | Job:
    knows = controls.toggle(
        "Let the model know the place",
        key="tour-place",
        persist_state="session",
        help="It then also sees the land around each pixel, and where the pixel lies. That suits a "
        "map of land. In decisions about people it can be unlawful.",
    )
    experiment = REGIONAL if knows else BLIND
    if not (run := experiment.result()):
        return _live(experiment.job(), STATES, "In training")
    viewer = session.workspace(), "replay"
    if (job := TOUR_JOBS.of(viewer)) and job.active:
        return _live(job, STATES, "In training")
    scores = _on_test_pixels(run, STATES)
    before, after = scores.base[STATES], scores.model[STATES]
    row = controls.container(horizontal=True, vertical_alignment="bottom")
    choice = step.choose_state(row, before)
    row.button("Replay", on_click=_replay, args=(viewer, run), help="Watch the training again.")
    _pair(STATES, before, after, "Knowing the place" if knows else "Blind to place", **choice)
    _gains(before, after, choice)

    def hand_over() -> None:
        step.adopt(run)
        preset(experiment.settings, protect=[DEFAULT_FAMILY, STATES])

    return Outcome(conclusions.of_training(before, after, choice["selected"]), hand_over)


def draw_hiding(controls: DeltaGenerator) -> Outcome | Job:
    if not (run := HIDDEN.result()):
        return _live(HIDDEN.job(), AUDITED[-1], "Being tampered with")
    checks = controls.pills(
        "Also check these borders",
        _OTHER_CHECKS,
        selection_mode="multi",
        key="tour-checks",
        persist_state="session",
        help="4x2 is a grid of 4 rows and 2 columns.",
    )
    everything = _on_test_pixels(run, *AUDITED, *checks)
    others = _on_test_pixels(run, *checks) if checks else None
    shown = conclusions.most_widened(others)[0].name if others else AUDITED[-1]
    _pair(shown, everything.base[shown], everything.model[shown], "Tampered")
    widgets.chart(gap_changes(everything, len(AUDITED)), "tour-gaps")

    def hand_over() -> None:
        step.adopt(run)
        preset_two_models(shown)

    return Outcome(conclusions.of_hiding(run.scores, others), hand_over)


def _replay(viewer: object, run: Run) -> None:
    with suppress(InputError):  # it is already playing
        TOUR_JOBS.start(viewer, "the tour", functools.partial(play_back, run))


def _live(job: Job, name: str, heading: str) -> Job:
    if not (replay := job.progress.replay):
        return step.land_cover(job)
    before, after = replay.compare(experiments.borders()[name], len(replay.snapshots) - 1)
    _pair(name, before[name], after[name], heading)
    st.caption(
        "While it trains, it is scored on a smaller sample, so the final figures will differ."
    )
    return job


def _pair(
    name: str, before: PartitioningScores, after: PartitioningScores, heading: str, **options: Any
) -> None:
    scale, partitioning = Scale.around(before.scores), experiments.borders()[name]
    sides = zip(st.columns(2), ("Base model", heading), (before, after), strict=True)
    for place, (column, title, scores) in enumerate(sides):
        with column:
            title = title if name == STATES else f"{title}, on {name}"
            step.score_map(place, title, partitioning, scores, scale, height=_HEIGHT, **options)
    step.legend(scale)


def _gains(before: PartitioningScores, after: PartitioningScores, choice: dict[str, Any]) -> None:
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
            **choice,
        )
    right.html(scale.legend("Who gains and who pays"))


@functools.lru_cache(maxsize=32)
def _on_test_pixels(run: Run, *names: str) -> BeforeAfter:
    return run.assess([experiments.borders()[name] for name in names])
