"""The challenge: draw borders, see their score at once, and try to beat the search."""

import numpy as np
import streamlit as st

from spatialfair_core.geometry.drawings import DRAWING_RULE, resolve_drawing
from spatialfair_core.presentation.figures import score_layers
from spatialfair_core.presentation.figures.scales import Scale
from spatialfair_core.presentation.findings.search_leads import challenge_lead
from spatialfair_core.store.notes import read_note
from spatialfair_core.store.searches import open_search
from spatialfair_core.ui import layout, maps, session
from spatialfair_core.ui.first_model import first_model
from spatialfair_core.ui.gerrymander import search_form as form
from spatialfair_core.ui.gerrymander.search_view import histogram, place
from spatialfair_core.ui.inputs import drawing_board
from spatialfair_core.ui.job_controls import job_status
from spatialfair_core.ui.subjects import choose_subject


def challenge(screen: layout.Screen) -> None:
    if not (subject := choose_subject(screen)):
        first_model(screen)
        return
    auditor, shelf, job = subject.auditor, session.shelf(), session.job(form.KIND)
    scored, score, draft = auditor.scored, auditor.score, shelf.draft().drawing
    drawn = resolve_drawing(scored.frame, "Your borders", draft)
    scores = auditor.audit(drawn, noise_floor=False).scores.partitionings[0]
    scale = Scale.around(scores.overall, scores.scores, score.unit)
    board, panel = screen.board.columns([2, 1])
    with board:
        maps.show_map(
            scored.frame,
            partitioning=drawn,
            shading=score_layers.by_score(scores, score.title, scale),
            above=[maps.ground_url(scored.ground)],
            height=400,
            **drawing_board.map_options(shelf, draft),
        )
        st.html(scale.legend(score.title))
    with panel:
        with layout.row():
            with st.popover("Rules"):
                request = form.search_form(subject)
            if st.button("Search", disabled=session.busy(), help="For a score to beat."):
                request.start()
        job_status(job)
        sizes = np.array([each.pixels for each in scores.partitions])
        st.markdown("Shares of the pixels: " + ", ".join(f"{s:.0%}" for s in sizes / sizes.sum()))
        verdict = st.container()
        st.caption(DRAWING_RULE)
        if name := drawing_board.keep_or_clear(shelf, drawn):
            st.success(session.literal(f"Kept as “{name}”."))

    results = form.searches()
    answers = (
        open_search(each)
        for each in filter(results.is_whole, results.folders)
        if read_note(each).asks_the_same(request.question)
    )
    found = next((each for each in answers if not each.stopped), None)
    placing = place(found, auditor, drawn) if found and draft else None
    screen.lead(challenge_lead(scores, found, placing, score.unit))
    if found and placing:
        verdict.markdown(session.literal(placing.sentence))
        histogram(found, score, [placing])
