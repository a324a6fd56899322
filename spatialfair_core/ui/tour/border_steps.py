"""Steps 2 and 3: an ordinary model, by state and under searched borders."""

from dataclasses import replace

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from spatialfair_core.jobs.border_search import GOALS
from spatialfair_core.metrics.units import POINTS
from spatialfair_core.presentation.figures.scales import Scale
from spatialfair_core.presentation.findings.run_leads import model_lead
from spatialfair_core.presentation.findings.search_leads import search_lead
from spatialfair_core.presentation.lesson import conclusions, experiments
from spatialfair_core.presentation.lesson.experiments import ORDINARY, STATES, TourSearch
from spatialfair_core.ui import controls, saved
from spatialfair_core.ui.close_up import partition_key, picked_on
from spatialfair_core.ui.gerrymander import search_form
from spatialfair_core.ui.state import Choice
from spatialfair_core.ui.subjects import SHOWN, VIEW
from spatialfair_core.ui.tour import step
from spatialfair_core.ui.tour.step import Choices, Outcome, Waiting

_PARTS = Choice("districts", linked=True, shared=True)


def draw_states(panel: DeltaGenerator) -> Outcome | Waiting:
    if not (run := ORDINARY.result()):
        return step.land_cover(ORDINARY.job())
    states, scores = experiments.borders()[STATES], run.scores.base[STATES]
    choice, scale = step.choose_state(panel, scores), Scale.around(scores.overall, scores.scores)
    chosen = choice["selected"]

    def hand_over() -> Choices:
        picked = partition_key(states, states.partition_names[chosen])
        own = step.adopt(run)
        view = {VIEW.of("compare"): "Side by side", SHOWN: [STATES], picked_on(own): picked}
        return step.as_subject(own) | view

    step.score_map(0, "The model's score in each state", states, scores, scale, **choice)
    st.html(scale.legend("Score (F1)"))
    lead = model_lead("", scores, states, run.config.score)
    return Outcome(replace(lead, sentence=conclusions.of_states(scores, chosen)), hand_over)


def draw_search(panel: DeltaGenerator) -> Outcome | Waiting:
    if not (run := ORDINARY.result()):
        return step.land_cover(ORDINARY.job())
    with panel:
        explanation = "All hold about the same amount of land."
        parts = controls.tabs(
            _PARTS, "Districts", ("3", "8", "16"), "8", help=explanation, label_visibility="visible"
        )
    search = TourSearch(int(parts))
    job = None if (found := search.result()) else search.job()
    if job:
        if not job.progress.search:
            return step.land_cover(job)
        found = job.progress.search()
    assert found
    first = found.plans[0].scores
    scale = Scale.around(first.overall, first.scores)
    for place, (column, plan) in enumerate(zip(st.columns(len(GOALS)), found.plans, strict=False)):
        with column:
            step.score_map(
                place, f"Drawn to look {plan.goal}", plan.on(run.frame), plan.scores, scale
            )
    st.html(scale.legend("Score (F1)"))
    lead = search_lead(found, POINTS, running=bool(job))

    def hand_over() -> Choices:
        saved.hand_over(search.folder)
        rules = dict.fromkeys((search_form.BALANCE, search_form.COMPACTNESS, search_form.UNITS))
        view = {VIEW.of("gerrymander"): "Search", search_form.PARTS: search.parts}
        return step.as_subject(step.adopt(run)) | rules | view

    return Waiting(job, lead) if job else Outcome(lead, hand_over)
