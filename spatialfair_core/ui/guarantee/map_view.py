"""The Guarantee page for a run's map."""

from typing import Any

import streamlit as st

from spatialfair_core.data.scored_map import ScoredMap
from spatialfair_core.geometry.grids import Grid
from spatialfair_core.jobs.map_guarantee import (
    MAP_EPSILON,
    certify_map,
    certify_map_cost,
    map_evidence,
)
from spatialfair_core.ui import session
from spatialfair_core.ui.guarantee import certificates
from spatialfair_core.ui.subjects import choose_scene_run

_CLASSES = "The mix of classes"


def map_view() -> str:
    workspace = session.workspace()
    if isinstance(session.scene(), ScoredMap) and not workspace.run_folders(workspace.scene_key):
        return (
            "A guarantee needs a run, whose test pixels were sampled at random. Repair this map on "
            "the Train page, or choose a scene with an image."
        )
    left, middle, right = st.columns([5, 3, 3])
    run = choose_scene_run(left, session.scene_to_improve())
    if run is None:
        return ""
    if run.record.notice:
        st.warning(run.record.notice)
    available = session.shelf().by_name()
    areas = [name for name, each in available.items() if not isinstance(each, Grid)]
    districts = available[
        middle.selectbox(
            "Districts",
            available,
            len(available) - 1 if areas else 0,
            help="Whose accuracy must stay close to the whole map's.",
        )
    ]
    shifting = right.selectbox(
        "What shifts",
        [_CLASSES, *areas],
        help="The shares of the classes, or of areas that you uploaded on the Partitionings page.",
    )
    strata = available.get(shifting)
    with session.showing_errors():
        found = map_evidence(run, districts, strata)
        usual = {"Cropland": "+20%"} if "Cropland" in found.strata else {}
        mix = certificates.mix_form(
            found.strata, found.shares, usual, f"{workspace.scene_key}-{shifting}"
        )
        columns = st.columns(4, vertical_alignment="bottom")
        epsilon, delta = certificates.tolerances(columns[0], columns[1], MAP_EPSILON)
        test: dict[str, Any] = {"mix": mix, "strata": strata, "delta": delta}
        attempts = workspace.attempts
        if columns[2].button("Test", type="primary"):
            folder = workspace.new_guarantee_folder(workspace.scene_key)
            certify_map(run, districts, folder, epsilon=epsilon, attempts=attempts, **test)
        st.caption(certify_map_cost(run, districts, attempts=attempts, **test).text)

    if not (folders := workspace.guarantee_folders(workspace.scene_key)):
        return (
            "Will every district's accuracy stay close to the whole map's, once the land has "
            "changed? Press Test."
        )
    st.divider()
    folder, guarantee = certificates.choose_saved(folders)
    certificates.show(folder, guarantee)
    return guarantee.certificate.headline
