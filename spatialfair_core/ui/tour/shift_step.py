"""Step 6: a guarantee that expires."""

from dataclasses import replace

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from spatialfair_core.guarantees.adult import ADULT_DESCRIPTION, load_adult
from spatialfair_core.guarantees.guarantee import Sweep
from spatialfair_core.presentation.figures.guarantee_charts import expiry_curve
from spatialfair_core.presentation.findings.guarantee_leads import certificate_lead
from spatialfair_core.presentation.findings.leads import Lead
from spatialfair_core.presentation.lesson import conclusions
from spatialfair_core.presentation.lesson.experiments import GUARANTEE, MARRIED, QUESTION
from spatialfair_core.ui import controls, saved, session, widgets
from spatialfair_core.ui.guarantee.table_form import preset
from spatialfair_core.ui.guarantee.table_view import MOVING, SHARE
from spatialfair_core.ui.subjects import VIEW
from spatialfair_core.ui.tour.step import Choices, Outcome, Waiting


def draw_shift(panel: DeltaGenerator) -> Outcome | Waiting:
    if not (guarantee := GUARANTEE.result):
        st.caption(session.literal(ADULT_DESCRIPTION))
        return Waiting(GUARANTEE.job(), Lead("A model is being trained and tested on a census."))
    certificate = guarantee.certificate
    sweep = Sweep.of(guarantee, [each.name for each in certificate.strata].index(MARRIED))
    with panel:
        percent = controls.slider(
            SHARE.of(MARRIED),
            "Share of people who are married",
            0,
            100,
            round(100 * sweep.stratum.now),
            format="%d%%",
            help="Only the mix changes. Married and unmarried people each stay as they are.",
            width=320,
        )
    widgets.chart(expiry_curve(sweep, certificate.epsilon, percent, "married people"), "tour-shift")
    st.caption(
        session.literal(f"Estimated on rows that the model never saw, of {ADULT_DESCRIPTION}")
    )

    def hand_over() -> Choices:
        saved.hand_over(QUESTION)
        return preset(load_adult(), QUESTION) | {VIEW.of("guarantee"): "A table", MOVING: MARRIED}

    sentence = conclusions.of_shift(guarantee, sweep, percent)
    return Outcome(
        replace(certificate_lead(certificate, sweep, percent), sentence=sentence), hand_over
    )
