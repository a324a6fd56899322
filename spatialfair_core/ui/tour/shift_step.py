"""Step 6: a guarantee that expires."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from spatialfair_core.guarantees.adult import ADULT_DESCRIPTION, load_adult
from spatialfair_core.guarantees.guarantee import Sweep
from spatialfair_core.jobs.queue import Job
from spatialfair_core.presentation.figures.guarantee_charts import expiry_curve
from spatialfair_core.presentation.lesson import conclusions
from spatialfair_core.presentation.lesson.experiments import GUARANTEE, MARRIED, QUESTION
from spatialfair_core.ui import session, widgets
from spatialfair_core.ui.guarantee.table_view import preset, start_certifying
from spatialfair_core.ui.tour.step import Outcome


def draw_shift(controls: DeltaGenerator) -> Outcome | Job:
    if not (guarantee := GUARANTEE.result):
        st.markdown(session.literal(f"A model is being trained and tested on {ADULT_DESCRIPTION}"))
        return GUARANTEE.job()
    strata = [each.name for each in guarantee.certificate.strata]
    sweep = Sweep.of(guarantee, strata.index(MARRIED))
    percent = controls.slider(
        "Share of people who are married",
        0,
        100,
        round(100 * sweep.stratum.now),
        format="%d%%",
        key="tour-share",
        persist_state="session",
        help="Only the mix changes. Married and unmarried people each stay as they are.",
    )
    figure = expiry_curve(sweep, guarantee.certificate.epsilon, percent, "married people")
    widgets.chart(figure, "tour-shift")
    st.caption(
        session.literal(f"Estimated on rows that the model never saw, of {ADULT_DESCRIPTION}")
    )

    def hand_over() -> None:
        preset(load_adult(), QUESTION)
        start_certifying(load_adult(), QUESTION)

    return Outcome(conclusions.of_shift(guarantee, sweep, percent), hand_over)
