"""Two models on the same borders."""

import streamlit as st

from spatialfair_core.geometry.partitioning import Partitioning
from spatialfair_core.metrics.changes import BeforeAfter
from spatialfair_core.presentation.figures.scales import Scale
from spatialfair_core.presentation.findings.leads import Lead
from spatialfair_core.presentation.findings.run_findings import gains_and_losses
from spatialfair_core.presentation.findings.run_leads import change_lead, model_lead
from spatialfair_core.ui import controls, layout, session
from spatialfair_core.ui.audits import cached_audit
from spatialfair_core.ui.close_up import Picker
from spatialfair_core.ui.score_maps import change_maps, score_map
from spatialfair_core.ui.state import Choice
from spatialfair_core.ui.subjects import Subject, choose_borders

_SWAPPED = Choice("swapped")


def two_models(screen: layout.Screen, subject: Subject, available: dict[str, Partitioning]) -> None:
    auditor, models = subject.auditor, subject.models
    with layout.row(screen.controls):
        borders = choose_borders(available, width=220)
        (picker := Picker([borders], subject.run)).menu()
        explanation = "The first file counts as the earlier map."
        if (
            len(models) > 1
            and not subject.run
            and controls.toggle(_SWAPPED, "Swap them", help=explanation)
        ):
            models = models[::-1]
    auditors = (session.auditor(each, auditor.score_name) for each in models)
    assessed = [cached_audit(each, borders, noise_floor=False).scores for each in auditors]
    first, score, options = models[0], auditor.score, picker.map_options(borders)
    if len(models) == 1:
        (scores,) = assessed[0].partitionings
        sentence = "There is only one model here. Train a fairer one, or load two maps together."
        screen.lead(Lead(sentence, model_lead(first.name, scores, borders, score).figures))
        with screen.board:
            scale = Scale.around(scores.overall, scores.scores, score.unit)
            score_map(
                first.name, first.ground, borders, scores, score.title, scale, "only", **options
            )
            st.html(scale.legend(score.title))
    else:
        for other in (each for each in models if each is not auditor.scored):
            screen.notice(other.origin.notice)
        both, names = BeforeAfter(*assessed), [each.name for each in models]
        screen.lead(change_lead(*both.pairs[0], borders, score, picker.index_in(borders)))
        headings = f"Before, “{names[0]}”", f"Now, “{names[1]}”"
        with screen.board:
            change_maps(
                names if subject.run else headings,
                first.ground,
                borders,
                both.pairs[0],
                score,
                "models",
                **options,
            )
        changes = gains_and_losses(both, score, [borders])
        st.markdown(session.literal(f"From “{names[0]}” to “{names[1]}”, {changes}"))
    picker.close_up(lambda: auditor, session.scene())
