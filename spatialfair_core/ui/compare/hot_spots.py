"""Regions that are served badly, found without borders."""

import streamlit as st

from spatialfair_core.geometry.partitioning import Partitioning
from spatialfair_core.io.csv_files import Row
from spatialfair_core.names import counted
from spatialfair_core.presentation.figures import score_layers
from spatialfair_core.presentation.figures.map_images import error_key
from spatialfair_core.presentation.findings.audit_leads import hot_spots_lead
from spatialfair_core.presentation.findings.wording import bearing
from spatialfair_core.ui import downloads, layout, maps, session, widgets
from spatialfair_core.ui.audits import cached_audit
from spatialfair_core.ui.subjects import Subject, usual_borders


def hot_spots(screen: layout.Screen, subject: Subject, available: dict[str, Partitioning]) -> None:
    auditor = subject.auditor
    with screen.board, st.spinner("Scanning for hot spots"):
        scored, spots, regions = auditor.scored, auditor.hot_spots, auditor.hot_spot_regions
    screen.lead(hot_spots_lead(cached_audit(auditor, usual_borders(available)), spots, regions))
    board, panel = screen.board.columns([2, 1])
    with board:
        maps.show_map(
            scored.frame,
            "hot-spots",
            below=[maps.errors_url(auditor)],
            partitioning=regions if spots else None,
            shading=score_layers.marked(regions),
            focus=scored.frame.outline,
            height=420,
        )
        st.caption(session.literal(f"{error_key(auditor.score)} Hot spots are outlined."))
    with panel:
        if spots:
            rows: list[Row] = [
                {
                    "name": name,
                    "where": bearing(name, regions),
                    "score": spot.score,
                    "p_value": spot.p_value,
                }
                for name, spot in zip(regions.partition_names, spots, strict=True)
            ]
            titles = {"name": "Region", "where": "In", "score": auditor.score.title}
            widgets.score_table(
                rows, titles | {"p_value": widgets.P_VALUE}, ["score"], auditor.score.unit
            )
            downloads.borders_button(regions, rows)
        st.caption(
            "Windows of many sizes slide over the map. One counts only if it scores worse than "
            f"the worst window in 95% of simulated fair maps, whose errors clump as these do (up "
            f"to about {counted(auditor.worlds.reach, 'pixel')})."
        )
