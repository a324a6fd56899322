"""The challenge: draw borders, see their score at once, and try to beat the search."""

import numpy as np
import streamlit as st

from spatialfair_core.audit.auditor import Auditor
from spatialfair_core.districts.placing import place
from spatialfair_core.geometry.drawings import DRAWING_RULE, resolve_drawing
from spatialfair_core.jobs.border_search import GOALS
from spatialfair_core.presentation.figures import score_layers
from spatialfair_core.presentation.figures.audit_charts import plan_histogram
from spatialfair_core.presentation.figures.scales import Scale
from spatialfair_core.ui import maps, session, widgets
from spatialfair_core.ui.gerrymander.search_view import exploration, plan_marks
from spatialfair_core.ui.inputs import border_tools


def challenge(auditor: Auditor) -> str:
    state = exploration(session.workspace(), auditor)
    shelf, scored = session.shelf(), auditor.scored
    draft = shelf.draft().drawing
    drawn = resolve_drawing(scored.frame, "Your borders", draft)
    scores = auditor.audit(drawn, noise_floor=False).scores.partitionings[0]
    scale = Scale.around(scores.scores, unit := auditor.score.unit)
    board, panel = st.columns([2, 1])
    with board:
        maps.show_map(
            scored.frame,
            partitioning=drawn,
            shading=score_layers.by_score(scores, auditor.score.title, scale),
            above=[maps.ground_url(scored.ground)],
            height=420,
            **border_tools.drawing_board(shelf, draft),
        )
        st.html(scale.legend(f"{auditor.score.title} in each partition"))
    with panel:
        st.metric(
            "Your average gap",
            unit.format(scores.m_fair) if np.sum(~np.isnan(scores.scores)) > 1 else "–",
        )
        sizes = np.array([each.pixels for each in scores.partitions])
        st.markdown("Shares of the pixels: " + ", ".join(f"{s:.0%}" for s in sizes / sizes.sum()))
        st.caption(DRAWING_RULE)
        border_tools.clear_button(shelf, draft)
    gerrymander = state.gerrymander
    if gerrymander is None or len(state.found) < len(GOALS):
        return "Draw borders to see their score at once. Run a search too, to have a score to beat."

    if gerrymander.pixels.sum() < scored.pixels:
        return (
            "The last search covered only part of the map. Search with small tiles to have a "
            "score to beat."
        )

    rules = gerrymander.rules
    low, high = state.found["fairest"].m_fair, state.found["unfairest"].m_fair
    aim = f"Draw {rules.parts} districts within {rules.balance:.0%} of equal size, "
    aim += f"with a gap above {unit.factor * high:.4g} or below {unit.factor * low:.3g}."
    if not draft:
        return aim
    placing = place(gerrymander, drawn)
    widgets.chart(plan_histogram(gerrymander, plan_marks(state.found, [placing])), "challenge")
    if not placing.objections and not low <= (placing.m_fair or 0) <= high:
        return f"You beat the search, with a gap of {unit.amount(placing.m_fair)}."
    return f"{aim} {placing.sentence}"
