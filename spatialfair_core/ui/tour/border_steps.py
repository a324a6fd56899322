"""Steps 2 and 3: an ordinary model, by state and under searched borders."""

import functools

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from spatialfair_core.jobs.border_search import GOALS
from spatialfair_core.jobs.queue import Job
from spatialfair_core.presentation.figures.scales import Scale
from spatialfair_core.presentation.lesson import conclusions, experiments
from spatialfair_core.presentation.lesson.experiments import ORDINARY, STATES, TourSearch
from spatialfair_core.store.run import Run
from spatialfair_core.ui import session
from spatialfair_core.ui.compare.shared import preset_side_by_side
from spatialfair_core.ui.gerrymander.search_view import PARTS, exploration
from spatialfair_core.ui.tour import step
from spatialfair_core.ui.tour.step import Outcome


def draw_states(controls: DeltaGenerator) -> Outcome | Job:
    if not (run := ORDINARY.result()):
        return step.land_cover(ORDINARY.job())
    states, scores = experiments.borders()[STATES], run.scores.base[STATES]
    choice, scale = step.choose_state(controls, scores), Scale.around(scores.scores)
    chosen = choice["selected"]

    def hand_over() -> None:
        step.adopt(run)
        preset_side_by_side([STATES], (STATES, chosen))

    step.score_map(
        0,
        "The model's score in each state",
        states,
        scores,
        scale,
        height=360,
        group=None,
        **choice,
    )
    step.legend(scale)
    return Outcome(conclusions.of_states(scores, chosen), hand_over)


def draw_search(controls: DeltaGenerator) -> Outcome | Job:
    if not (run := ORDINARY.result()):
        return step.land_cover(ORDINARY.job())
    parts = controls.segmented_control(
        "Districts",
        (3, 8, 16),
        default=8,
        required=True,
        key="tour-parts",
        persist_state="session",
        help="All hold about the same amount of land.",
    )
    search = experiments.search_of(run, parts or 8)
    job = None if search.finished else search.job()
    found, auditor = dict(search.state.found), session.auditor(run.scored_map, "f1")
    if job and not found:
        return step.land_cover(job)
    scale = Scale.around(run.scores.base[STATES].scores)
    for place, (column, goal) in enumerate(zip(st.columns(2), GOALS, strict=True)):
        if goal in found:
            plan = found[goal].regions
            scores = auditor.audit(plan, noise_floor=False).scores.partitionings[0]
            with column:
                step.score_map(place, f"Drawn to look {goal}", plan, scores, scale)
    step.legend(scale)
    return job or Outcome(conclusions.of_search(found), functools.partial(_hand_over, run, search))


def _hand_over(run: Run, search: TourSearch) -> None:
    auditor = session.auditor(step.adopt(run).scored_map, "f1")
    state = exploration(session.workspace(), auditor)
    state.gerrymander, state.found = search.state.gerrymander, dict(search.state.found)
    st.session_state[PARTS] = search.parts
