"""Two models on the same borders."""

import streamlit as st

from spatialfair_core.audit.auditor import Auditor
from spatialfair_core.geometry.partitioning import Partitioning
from spatialfair_core.metrics.changes import BeforeAfter
from spatialfair_core.presentation.figures import score_layers
from spatialfair_core.presentation.figures.scales import Scale
from spatialfair_core.presentation.findings.run_findings import gains_and_losses
from spatialfair_core.presentation.reports.audit_sections import shared_scale
from spatialfair_core.ui import maps, session
from spatialfair_core.ui.compare.shared import Announce, cached_audit, score_map, state_key


def two_models(auditor: Auditor, available: dict[str, Partitioning], announce: Announce) -> None:
    scored = auditor.scored
    if scored.rival is None:
        announce(
            "There is only one model here. Train a fairer one, or load two finished maps together."
        )
        return
    st.session_state.setdefault(state_key("paired"), list(available)[-1])
    name = st.selectbox(
        "Partitioning",
        available,
        key=state_key("paired"),
        width=260,
        help="The borders on all three maps.",
    )
    partitioning = available[name]
    other = session.auditor(session.swapped(scored), auditor.score_name)
    audits = [cached_audit(each, partitioning) for each in (other, auditor)]
    before, after = (each.scores.partitionings[0] for each in audits)
    scale = shared_scale(audits, [partitioning])
    change = Scale.of_change(before.overall, auditor.score.unit)
    *sides, last = st.columns(3)
    for index, (column, each, audit) in enumerate(
        zip(sides, (other, auditor), audits, strict=True)
    ):
        with column:
            score_map(
                each, audit, partitioning, scale, f"model-{index}", each.scored.name, height=250
            )
    with last:
        st.markdown("**Who gains, who loses**")
        shading = score_layers.by_change(before, after, auditor.score.title, change)
        ground = [maps.ground_url(scored.ground)]
        maps.show_map(
            scored.frame,
            "gains",
            partitioning=partitioning,
            shading=shading,
            above=ground,
            group="audit",
            height=250,
        )
    left, right = st.columns(2)
    left.html(scale.legend(auditor.score.title))
    right.html(change.legend("Change"))
    changes = gains_and_losses(BeforeAfter(*(each.scores for each in audits)), auditor.score)
    announce(f"From “{other.scored.name}” to “{scored.name}”, {changes}")
