"""Partitionings side by side, and all of them ranked."""

from functools import partial

import streamlit as st

from spatialfair_core.audit.auditor import Auditor
from spatialfair_core.audit.results import Audit
from spatialfair_core.geometry.grids import Grid
from spatialfair_core.geometry.partitioning import Partitioning
from spatialfair_core.metrics.families import LEVEL
from spatialfair_core.presentation.findings import audit_findings as findings
from spatialfair_core.presentation.findings.audit_leads import audit_lead
from spatialfair_core.presentation.reports.audit_sections import shared_scale
from spatialfair_core.presentation.reports.builder import report_audit
from spatialfair_core.presentation.reports.exports import encode_audit
from spatialfair_core.ui import controls, downloads, layout, session, widgets
from spatialfair_core.ui.audits import cached_audit, scores_first
from spatialfair_core.ui.close_up import Picker
from spatialfair_core.ui.score_maps import score_map
from spatialfair_core.ui.subjects import SHOWN, Subject, usual_borders

_MOST_MAPS, _IN_A_ROW = 6, 3


def side_by_side(
    screen: layout.Screen, subject: Subject, available: dict[str, Partitioning]
) -> None:
    auditor = subject.auditor
    row = layout.row(screen.controls)
    with row:
        names = controls.multiselect(
            SHOWN,
            "Partitionings to show",
            list(available),
            usual := _usual(available),
            max_selections=_MOST_MAPS,
            placeholder=", ".join(usual),
            help="Each gets a map, and goes into the report. Add more on the Partitionings page.",
        )
    shown = [available[name] for name in names or usual]
    picker, whole = Picker(shown, subject.run), partial(cached_audit, auditor, *shown)
    with scores_first(auditor, shown) as audit:
        screen.lead(audit_lead(audit))
        with screen.board:
            _maps(auditor, audit.among_all, picker)
        with row:
            stem = session.file_name(audit.origin.name, "", audit.origin.notice)
            downloads.report_button(lambda: report_audit(whole()), stem)
            with st.popover("More files"):
                downloads.partition_buttons(lambda suffix: encode_audit(whole(), suffix), stem)
    picker.menu()
    picker.close_up(lambda: auditor, session.scene())
    st.subheader("In full", anchor=False)
    st.markdown(session.literal(" ".join([findings.audit_headline(audit), *audit.notes])))
    title = "All partitionings, least fair first"
    widgets.folded(title, lambda: _ranking_table(cached_audit(auditor, *available.values())))


def _usual(available: dict[str, Partitioning]) -> list[str]:
    """The newest real borders, and then plain grids."""
    own = [name for name, each in available.items() if not isinstance(each, Grid) or each.title]
    grids = [name for name in ("2x2", "4x4", "1x5") if name in available]
    first = usual_borders(available).name
    return list(dict.fromkeys([*([first] if own else []), *own[:-3:-1], *grids] or [first]))[
        :_IN_A_ROW
    ]


def _maps(auditor: Auditor, audit: Audit, picker: Picker) -> None:
    """The legend follows the first row, so that it is on the first screen."""
    shown, title = audit.partitionings, auditor.score.title
    scale, width = shared_scale([audit], shown), min(_IN_A_ROW, len(shown))
    for index, borders in enumerate(shown):
        if not index % width:
            columns = st.columns(width, gap="xsmall")
        if not index:
            st.html(scale.legend(title))
        with columns[index % width]:
            scores, key = audit.scores[borders.name], f"side-{index}"
            options = picker.map_options(borders)
            ground = auditor.scored.ground
            score_map(borders.name, ground, borders, scores, title, scale, key, audit, **options)
            if noise := audit.noise.get(borders.name):
                st.caption(findings.chance_caption(noise, scale.unit))
            else:
                st.caption("Checking…" if scores.scored else "No partition can be scored.")


def _ranking_table(audit: Audit) -> None:
    if not (rows := findings.ranking(audit)):
        return
    titles = {
        "partitioning": "Partitioning",
        "scored": "Partitions scored",
        "m_fair": "Average gap",
        "noise_floor": "By chance",
        "class_mix": "By class mix",
        "p_value": widgets.P_VALUE,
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
