"""Regions that are served badly, found without borders."""

import streamlit as st

from spatialfair_core.audit.auditor import Auditor
from spatialfair_core.geometry.partitioning import Partitioning
from spatialfair_core.names import counted
from spatialfair_core.presentation.figures import score_layers
from spatialfair_core.presentation.figures.map_images import error_key
from spatialfair_core.presentation.findings import audit_findings as findings
from spatialfair_core.ui import downloads, maps, session, widgets
from spatialfair_core.ui.compare.shared import (
    P_VALUE,
    Announce,
)


def hot_spots(auditor: Auditor, available: dict[str, Partitioning], announce: Announce) -> None:
    scored, spots, regions = auditor.scored, auditor.hot_spots, auditor.hot_spot_regions
    board, panel = st.columns([2, 1])
    with board:
        maps.show_map(
            scored.frame,
            "hot-spots",
            below=[maps.errors_url(auditor)],
            partitioning=regions if spots else None,
            shading=score_layers.marked(regions),
            height=420,
        )
        st.caption(session.literal(f"{error_key(auditor.score)} Hot spots are outlined."))
    with panel:
        if spots:
            _hot_spot_table(auditor)
        st.caption(
            "Windows of many sizes slide over the map. One counts only if it scores worse than "
            f"the worst window in 95% of simulated fair maps, whose errors clump as these do (up "
            f"to about {counted(auditor.worlds.reach, 'pixel')})."
        )
        if spots:
            downloads.borders_button(regions)
    announce(findings.hot_spot_headline(spots, auditor.score))


def _hot_spot_table(auditor: Auditor) -> None:
    names, title = auditor.hot_spot_regions.partition_names, auditor.score.title
    rows = [
        {"hot_spot": name, "score": spot.score, "p_value": spot.p_value}
        for name, spot in zip(names, auditor.hot_spots, strict=True)
    ]
    unit, titles = auditor.score.unit, {"hot_spot": "Region", "score": title, "p_value": P_VALUE}
    st.markdown(session.literal(f"Overall {title} is {unit.format(auditor.worlds.overall)}."))
    widgets.score_table(rows, titles, ["score"], unit)
