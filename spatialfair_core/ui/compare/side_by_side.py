"""Partitionings side by side, with one partition up close."""

import streamlit as st

from spatialfair_core.audit.auditor import Auditor
from spatialfair_core.audit.results import Audit
from spatialfair_core.geometry.grids import Grid
from spatialfair_core.geometry.partitioning import Partitioning
from spatialfair_core.metrics.families import LEVEL
from spatialfair_core.presentation.findings import audit_findings as findings
from spatialfair_core.presentation.reports.audit_sections import shared_scale
from spatialfair_core.presentation.reports.builder import report_audit
from spatialfair_core.presentation.reports.exports import encode_audit
from spatialfair_core.ui import downloads, session, widgets
from spatialfair_core.ui.compare.partition_panel import partition_panel
from spatialfair_core.ui.compare.shared import P_VALUE, Announce, cached_audit, score_map, state_key

_MOST_MAPS = 6


def side_by_side(auditor: Auditor, available: dict[str, Partitioning], announce: Announce) -> None:
    row = st.container(horizontal=True, vertical_alignment="bottom")
    own = [name for name, each in available.items() if not isinstance(each, Grid)]
    usual = [name for name in ("2x2", "4x4", "1x5") if name in available]
    first = own[-2:] + usual[: max(1, 3 - len(own))]
    names = row.multiselect(
        "Partitionings to show",
        available,
        widgets.unless_set(state_key("shown"), first or list(available)[:1]),
        max_selections=_MOST_MAPS,
        key=state_key("shown"),
        help="Each gets a map, and goes into the report. Add more on the Partitionings page.",
        persist_state="session",
    )
    if not names:
        announce("Choose one or more partitionings.")
        return
    shown = cached_audit(auditor, *(available[name] for name in names))
    with row:
        stem = session.file_name(shown.origin.name, "", shown.origin.notice)
        downloads.report_button(lambda: report_audit(shown), stem)
        with st.popover("More files"):
            downloads.partition_buttons(lambda suffix: encode_audit(shown, suffix), stem)
    scale = shared_scale([shown], shown.partitionings)
    picked = st.session_state.get(state_key("picked"))
    if picked and not (
        picked[0] in names and picked[1] < len(available[picked[0]].partition_names)
    ):
        picked = None  # it was picked on other borders
    if not picked and (worst := shown.worst_served() or shown.scores.worst):
        picked = worst.partitioning, available[worst.partitioning].partition_names.index(worst.name)

    columns = st.columns(min(3, len(names)))
    for index, name in enumerate(names):
        with columns[index % 3]:
            score_map(
                auditor,
                shown,
                available[name],
                scale,
                f"side-{index}",
                height=250 if len(names) > 2 else 330,
                selected=picked[1] if picked and picked[0] == name else None,
                on_click=lambda at, name=name: st.session_state.update(
                    {state_key("picked"): (name, at)}
                ),
            )
    st.html(scale.legend(f"{auditor.score.title} in each partition"))
    st.caption("Click a partition: it is outlined in red, and explained below.")
    announce(findings.audit_headline(shown))  # what follows lies below the fold, and takes longer
    if picked:
        partition_panel(auditor, shown, available[picked[0]], picked[1])
    st.subheader("All partitionings, least fair first")
    _ranking_table(cached_audit(auditor, *available.values()))


def _ranking_table(audit: Audit) -> None:
    if not (rows := findings.ranking(audit)):
        return
    titles = {
        "partitioning": "Partitioning",
        "scored": "Partitions scored",
        "m_fair": "Average gap",
        "noise_floor": "By chance",
        "class_mix": "By class mix",
        "p_value": P_VALUE,
        "verdict": "Verdict",
        "worst_partition": "Worst served",
        "worst_score": "Its score",
    }
    widgets.score_table(
        rows, titles, ("m_fair", "noise_floor", "class_mix", "worst_score"), audit.score.unit
    )
    st.caption(
        "“By chance” is the noise floor: the gap in simulated maps that favour no place, but whose "
        "errors clump as these do. “By class mix” is the gap if each class fared alike everywhere. "
        f"Real means p ≤ {LEVEL}, allowing for the number of partitionings here. A partition is "
        f"named only if it is worse by more than chance. In pixels, clumps reach {audit.reach}."
    )
    downloads.table_button(
        rows, session.file_name(audit.origin.name, "-partitionings", audit.origin.notice)
    )
