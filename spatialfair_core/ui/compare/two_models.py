"""Two models on the same borders."""

import streamlit as st

from spatialfair_core.audit.auditor import Auditor
from spatialfair_core.geometry.partitioning import Partitioning
from spatialfair_core.metrics.changes import BeforeAfter
from spatialfair_core.presentation.figures.scales import Scale
from spatialfair_core.presentation.findings.leads import Lead
from spatialfair_core.presentation.findings.run_findings import gains_and_losses
from spatialfair_core.presentation.findings.run_leads import change_lead, model_lead
from spatialfair_core.ui import layout, session
from spatialfair_core.ui.audits import cached_audit
from spatialfair_core.ui.close_up import Picker
from spatialfair_core.ui.score_maps import change_maps, score_map
from spatialfair_core.ui.subjects import choose_borders


def two_models(screen: layout.Screen, auditor: Auditor, available: dict[str, Partitioning]) -> None:
    scored, score = auditor.scored, auditor.score
    with layout.row(screen.controls):
        borders = choose_borders(available, width=220)
        (picker := Picker([borders])).menu()
    own, options = (
        cached_audit(auditor, borders, noise_floor=False).scores,
        picker.map_options(borders),
    )
    if scored.rival is None:
        (scores,) = own.partitionings
        sentence = "There is only one model here. Train a fairer one, or load two maps together."
        screen.lead(Lead(sentence, model_lead(scored.name, scores, borders, score).figures))
        with screen.board:
            scale = Scale.around(scores.overall, scores.scores, score.unit)
            score_map(
                scored.name, scored.ground, borders, scores, score.title, scale, "only", **options
            )
            st.html(scale.legend(score.title))
    else:
        other = session.auditor(session.swapped(scored), auditor.score_name)
        both = BeforeAfter(cached_audit(other, borders, noise_floor=False).scores, own)
        screen.lead(change_lead(*both.pairs[0], borders, score, picker.index_in(borders)))
        names = other.scored.name, scored.name
        with screen.board:
            change_maps(names, scored.ground, borders, both.pairs[0], score, "models", **options)
        changes = gains_and_losses(both, score, [borders])
        st.markdown(session.literal(f"From “{names[0]}” to “{names[1]}”, {changes}"))
    picker.close_up(lambda: auditor, session.scene())
