"""The gap on every grid, and as one grid slides."""

from dataclasses import replace

import streamlit as st

from spatialfair_core.audit.auditor import Auditor
from spatialfair_core.geometry.grids import grid_family
from spatialfair_core.geometry.partitioning import Partitioning
from spatialfair_core.presentation.figures import audit_charts
from spatialfair_core.presentation.findings import audit_findings as findings
from spatialfair_core.ui import widgets
from spatialfair_core.ui.compare.shared import (
    Announce,
    cached_audit,
)

_HEAT_MAP_SIDE = 8

_SHIFTS = [step / 10 for step in range(10)]


def every_grid(auditor: Auditor, available: dict[str, Partitioning], announce: Announce) -> None:
    frame = auditor.scored.frame
    side = min(_HEAT_MAP_SIDE, *frame.shape)
    grids = {grid.name: grid for grid in grid_family(frame, side, side)}
    left, right = st.columns(2)
    with left:
        family = cached_audit(auditor, *grids.values())
        widgets.chart(audit_charts.grid_heat_map(family, side), "heat-map")
    with right:
        chart = st.container()
        grid = grids[
            st.selectbox(
                "Grid to slide",
                grids,
                list(grids).index("4x4") if "4x4" in grids else 0,
                help="Its borders slide down and right by up to one cell.",
            )
        ]
        shifted = cached_audit(
            auditor, *(replace(grid, offset=(shift, shift)) for shift in _SHIFTS)
        )
        with chart:
            widgets.chart(audit_charts.shift_curve(shifted, _SHIFTS), "shifts")
    st.caption(
        "Finer grids show larger gaps even by chance, so point at a cell to see what chance "
        "gives there."
    )
    if not (family.noise and shifted.noise):
        announce("These grids are too fine for this map's pixels.")
        return
    announce(
        f"{findings.grids_finding(family)} Merely sliding {grid.name} gives anything from "
        f"{findings.gap_span(shifted)}."
    )
