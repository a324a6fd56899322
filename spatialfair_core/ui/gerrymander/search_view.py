"""The search for extreme borders, and where other borders stand among neutral plans."""

import functools
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import streamlit as st

from spatialfair_core.audit.auditor import Auditor
from spatialfair_core.districts.gerrymander import MAX_PARTS
from spatialfair_core.districts.placing import OTHER_GROUND, Placing
from spatialfair_core.errors import InputError
from spatialfair_core.geometry.partitioning import Partitioning
from spatialfair_core.jobs.border_search import GOALS
from spatialfair_core.metrics.assessment import PartitioningScores
from spatialfair_core.metrics.metric import Metric
from spatialfair_core.metrics.scores import parse_score
from spatialfair_core.names import distinct_names
from spatialfair_core.presentation.figures.audit_charts import plan_histogram
from spatialfair_core.presentation.figures.scales import Scale
from spatialfair_core.presentation.findings.leads import Lead
from spatialfair_core.presentation.findings.search_leads import search_lead, unsearched_lead
from spatialfair_core.store.notes import read_note
from spatialfair_core.store.searches import Search, open_search
from spatialfair_core.ui import controls, downloads, layout, saved, session, state, widgets
from spatialfair_core.ui.audits import cached_audit
from spatialfair_core.ui.close_up import Picker
from spatialfair_core.ui.first_model import first_model
from spatialfair_core.ui.gerrymander import search_form as form
from spatialfair_core.ui.job_controls import job_status
from spatialfair_core.ui.score_maps import score_map
from spatialfair_core.ui.state import Choice
from spatialfair_core.ui.subjects import SHOWN, Subject, choose_subject

_MARKED = Choice("marked")
_AGAIN = "search-again"

Shown = tuple[str, Partitioning, PartitioningScores]


def search(screen: layout.Screen) -> None:
    (results := form.searches()).follow_link()
    if not (subject := choose_subject(screen)):
        first_model(screen)
        return
    job = session.job(form.KIND)
    running = job if job and job.active else None
    with layout.row(screen.controls):
        request = form.search_form(subject)
        pressed = st.button("Search", type="primary", disabled=session.busy())
    folder, handed = results.answer_to(request.question, screen.notices), saved.handed_over()
    if pressed or (handed == _AGAIN and not session.busy()):
        request.start()
    if isinstance(handed, Path) and not folder:
        request.adopt(handed)

    with screen.controls:
        job_status(job)
    live = running.progress.search if running and running.about == str(folder) else None
    found = live() if live else open_search(folder) if folder and results.is_whole(folder) else None
    if not found:
        if folder and not running:
            screen.notice("The last search for this question ended before it had found a plan.")
        _own_extremes(screen, subject)
    else:
        assert folder
        # The map that a search was made on is at hand only while its question is the page's.
        is_own = read_note(folder).asks_the_same(request.question)
        _show(screen, found, subject, running=bool(live), interactive=is_own and not live)
    if not running:
        results.menu(folder, "Plans that you kept as partitionings stay.")


def _own_extremes(screen: layout.Screen, subject: Subject) -> None:
    auditor, available = subject.auditor, session.shelf().by_name()
    audit = cached_audit(auditor, *available.values(), noise_floor=False)
    scorable = [each for each in audit.scores.partitionings if each.scored > max(1, each.left_out)]
    if not scorable:
        screen.lead(Lead("None of your borders has two partitions with enough pixels to score."))
        return
    least, *_, most = sorted(2 * scorable, key=lambda each: each.m_fair or 0)
    screen.lead(unsearched_lead(least, most, auditor.score.unit))
    shown = [(each.name, available[each.name], each) for each in (most, least)]
    picker = Picker([borders for _, borders, _ in shown], subject.run)
    _maps(screen, auditor, auditor.score, shown, picker)
    picker.close_up(lambda: auditor, session.scene())


def _show(
    screen: layout.Screen, found: Search, subject: Subject, *, running: bool, interactive: bool
) -> None:
    auditor, scored = subject.auditor, subject.auditor.scored
    if found.shape != scored.frame.shape:
        raise InputError("The scene's files have changed since this search. Search again.")
    score = parse_score(found.score, scored.legend)
    screen.lead(search_lead(found, score.unit, running=running))
    shown = [(f"Looks {each.goal}", each.on(scored.frame), each.scores) for each in found.plans]
    picker = Picker([borders for _, borders, _ in shown] if interactive else [], subject.run)
    _maps(screen, auditor, score, shown, picker if interactive else None)
    if running:
        return
    picker.close_up(lambda: auditor, session.scene())
    for column, plan in zip(st.columns(len(GOALS)), found.plans, strict=False):
        with layout.row(column):
            keep_button([plan.on(scored.frame)], f"Keep the {plan.goal} plan")
            downloads.borders_button(plan.on(scored.frame))
    notes = ["These borders were chosen for their score, so they get no verdict against chance."]
    if found.unseen:
        notes.append("The search never saw the test pixels on which they are scored here.")
    if found.bridges:
        notes.append(f"Islands ({found.bridges}) count as joined to the nearest ground.")
    st.caption(" ".join(notes))
    chart = st.container()
    placings = _placings(found, auditor) if interactive else []
    with chart:
        histogram(found, score, placings)


def _maps(
    screen: layout.Screen,
    auditor: Auditor,
    score: Metric,
    shown: list[Shown],
    picker: Picker | None,
) -> None:
    first, ground = shown[0][2], auditor.scored.ground
    scale = Scale.around(first.overall, first.scores, score.unit)
    with screen.board:
        for index, column in enumerate(st.columns(len(GOALS), gap="xsmall")[: len(shown)]):
            heading, borders, scores = shown[index]
            options = picker.map_options(borders) if picker else {}
            with column:
                key = f"plan-{index}"
                score_map(heading, ground, borders, scores, score.title, scale, key, **options)
        st.html(scale.legend(score.title))


def keep_button(plans: Sequence[Partitioning], label: str, name: str = "") -> None:
    shelf = session.shelf()
    bases = [*map(saved.borders_basis, plans)]
    for entry in shelf.entries().values():
        if entry.path and [*map(saved.borders_basis, entry.partitionings)] == bases:
            label, link = (
                f"Kept as “{entry.name}”: compare it →",
                {"view": "Side by side", SHOWN.name: [each.name for each in entry.partitionings]},
            )
            st.page_link("pages/compare.py", label=session.literal(label), query_params=link)
            return
    if st.button(label):
        shelf.keep(distinct_names([*shelf.entries(), name or plans[0].name])[-1], plans)
        st.rerun()


def histogram(found: Search, score: Metric, placings: Sequence[Placing]) -> None:
    marks = [(f"{goal.capitalize()} found", gap, True) for goal, gap in found.gaps.items()]
    marks += [(p.name, p.m_fair, not p.objections) for p in placings if p.m_fair is not None]
    widgets.chart(plan_histogram(found.neutral, score.unit, marks), "plans")


@functools.lru_cache(maxsize=64)
def place(found: Search, auditor: Auditor, borders: Partitioning) -> Placing:
    return found.neutral.place(auditor.scored.source, auditor.score, borders)


def _placings(found: Search, auditor: Auditor) -> list[Placing]:
    available, parts = session.shelf().by_name(), found.neutral.rules.parts
    alike = [name for name, each in available.items() if len(each.partition_names) == parts]
    names = controls.multiselect(
        _MARKED.of(parts),
        "Mark your partitionings on it",
        list(available),
        [name for name in alike[-3:] if not place(found, auditor, available[name]).objections],
        max_selections=6,
        help="See where your own borders stand among the neutral plans.",
    )
    placings = [place(found, auditor, available[name]) for name in names]
    for each in placings:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(session.literal(each.sentence))
            balance = max(1, int(np.ceil(100 * each.imbalance)))
            allowed = 2 <= each.parts <= MAX_PARTS and balance <= form.MOST_BALANCE
            if each.objections and OTHER_GROUND not in each.objections and allowed:
                explanation = "Search again with these rules."
                if st.button("Use its count and balance", f"like-{each.name}", explanation):
                    state.choose({form.PARTS: each.parts, form.BALANCE: balance})
                    saved.hand_over(_AGAIN)
                    st.rerun()
    return placings
