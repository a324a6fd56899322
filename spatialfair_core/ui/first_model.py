"""What the pages that audit show while a scene has no model."""

import streamlit as st

from spatialfair_core.data.samples import SAMPLES
from spatialfair_core.training.settings import Settings
from spatialfair_core.ui import layout, session
from spatialfair_core.ui.job_controls import show_failure, watch_until_done
from spatialfair_core.ui.scene_board import scene_board
from spatialfair_core.ui.state import Choice
from spatialfair_core.ui.train.request import Request

_KIND = "first model"
_OFFERED = Choice("first-model")


def first_model(screen: layout.Screen) -> None:
    """A sample's is trained unasked, but only once: it may have been stopped or deleted."""
    scene, job = session.trainable_scene(), session.job()
    if job and job.active:
        sentence = "A model is needed first. This page opens as soon as the work below ends."
        with screen.controls:
            watch_until_done(job)
    else:
        sentence = f"“{scene.name}” has no model yet. Train one, or load a map on the Data page."
        unasked = session.scene_key() in SAMPLES and not _OFFERED.get()
        with screen.controls:
            show_failure(session.job(_KIND))
            if unasked or st.button("Train a base model", type="primary"):
                _OFFERED.set(True)
                Request(Settings(goal="none"), None, None).start(_KIND, scene)
    scene_board(screen, sentence)
