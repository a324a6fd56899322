"""A simulated scene, with bias planted where a person chooses."""

import streamlit as st

from spatialfair_core.data.farmland import Farmland
from spatialfair_core.data.samples import cached_sample
from spatialfair_core.presentation.findings.leads import Lead
from spatialfair_core.presentation.findings.scene_leads import scene_figures
from spatialfair_core.ui import controls, layout, session
from spatialfair_core.ui.inputs.scene_preview import scene_maps
from spatialfair_core.ui.inputs.scene_view import show_kept
from spatialfair_core.ui.state import Choice

_SLIDERS = {
    "east": ("Its place, west to east", 0.0, 1.0, "The late region's centre."),
    "south": ("North to south", 0.0, 1.0, "The late region's centre."),
    "radius": ("Its radius", 0.05, 0.5, "As a share of the scene's side."),
    "strength": ("Strength", 0.0, 1.0, "1 is 40 days."),
}


def simulate(screen: layout.Screen) -> None:
    example, usual = cached_sample("farmland"), Farmland()
    sentence = (
        "Make farmland like this, whose season runs late in one round region and misleads a model."
    )
    screen.lead(Lead(sentence, scene_figures(example)))
    with screen.board:
        scene_maps(example, 320)
    with layout.row(screen.controls):
        chosen = {
            name: controls.slider(_choice(name), label, low, high, getattr(usual, name), help=why)
            for name, (label, low, high, why) in _SLIDERS.items()
        }
        seed = controls.number(
            _choice("seed"), "Seed", 0, 2**31, usual.seed, help=controls.SEED_HELP
        )
        if st.button("Simulate", type="primary"):
            show_kept(session.workspace().add_farmland(Farmland(**chosen, seed=seed)))


def _choice(name: str) -> Choice:
    return Choice("farmland", shared=True, about=name)
