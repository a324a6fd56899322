"""The gap on every grid, and as one grid slides."""

from dataclasses import replace

import streamlit as st

from spatialfair_core.geometry.grids import grid_family
from spatialfair_core.geometry.partitioning import Partitioning
from spatialfair_core.presentation.figures import audit_charts
from spatialfair_core.presentation.findings.audit_leads import grids_lead
from spatialfair_core.ui import controls, layout, widgets
from spatialfair_core.ui.audits import cached_audit
from spatialfair_core.ui.state import Choice
from spatialfair_core.ui.subjects import Subject

_SLID = Choice("slide", linked=True)
_HEAT_MAP_SIDE = 8
_SHIFTS = [step / 10 for step in range(10)]


def every_grid(screen: layout.Screen, subject: Subject, available: dict[str, Partitioning]) -> None:
    auditor = subject.auditor
    frame = auditor.scored.frame
    side = min(_HEAT_MAP_SIDE, *frame.shape)
    grids = {grid.name: grid for grid in grid_family(frame, side, side)}
    with layout.row(screen.controls):
        usual = "4x4" if "4x4" in grids else controls.FIRST
        explanation = "Its borders slide down and right by up to one cell."
        name = controls.select(
            _SLID, "Grid to slide", list(grids), usual, help=explanation, width=160
        )
        st.caption(
            "Finer grids show larger gaps even by chance, so point at a cell to see what chance "
            "gives there."
        )
    with screen.board:
        with st.spinner("Testing every grid against chance"):
            family = cached_audit(auditor, *grids.values())
            slid = cached_audit(auditor, *(replace(grids[name], offset=(s, s)) for s in _SHIFTS))
        screen.lead(grids_lead(family, slid))
        charts = audit_charts.grid_heat_map(family, side), audit_charts.shift_curve(slid, _SHIFTS)
        widgets.charts(charts, "grids")
