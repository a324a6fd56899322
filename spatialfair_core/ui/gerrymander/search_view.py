"""The search for extreme borders, and where other borders stand among neutral plans."""

import functools
import threading

import numpy as np
import shapely
import streamlit as st

from spatialfair_core.audit.auditor import Auditor
from spatialfair_core.districts.gerrymander import MAX_PARTS, Found, Gerrymander, Rules
from spatialfair_core.districts.placing import OTHER_GROUND, Placing, place
from spatialfair_core.geometry.grids import Grid
from spatialfair_core.geometry.partitioning import Partitioning
from spatialfair_core.jobs.border_search import GOALS, Exploration, explore
from spatialfair_core.jobs.progress import OnProgress, cancelling
from spatialfair_core.names import distinct_names
from spatialfair_core.presentation.figures import score_layers
from spatialfair_core.presentation.figures.audit_charts import plan_histogram
from spatialfair_core.presentation.figures.scales import Scale
from spatialfair_core.presentation.findings.audit_findings import gerrymander_headline
from spatialfair_core.store.workspace import Workspace
from spatialfair_core.ui import downloads, maps, session, widgets
from spatialfair_core.ui.job_controls import following, job_controls, show_failure

KIND = "Gerrymander"
PARTS = "parts"
_TILES = "Small tiles"
_QUESTION = "With the model and its errors unchanged, how far can borders alone move the verdict?"
_ADOPTED = "search-again"


def search(auditor: Auditor) -> str:
    state, job = exploration(session.workspace(), auditor), session.job(KIND)
    available = session.shelf().by_name()

    @following(job)
    @session.showing_errors()
    def board() -> None:
        with st.container():
            if job and job.active:
                job_controls(job)
            else:
                show_failure(job)
                _search_form(auditor, state, available)
        gerrymander, found = state.gerrymander, dict(state.found)
        if gerrymander:
            _plan_maps(auditor, gerrymander, found, finished=not (job and job.active))
            _histogram(gerrymander, found, available)

    board()
    if job and job.active:
        return _QUESTION
    if state.gerrymander is None:
        return f"{_QUESTION} Press Search."
    return gerrymander_headline(state.gerrymander, state.found)


def _search_form(auditor: Auditor, state: Exploration, available: dict[str, Partitioning]) -> None:
    areas = [name for name, each in available.items() if not isinstance(each, Grid)]
    usual = Rules()
    st.session_state.setdefault(PARTS, usual.parts)
    st.session_state.setdefault("balance", round(100 * usual.balance))
    columns = st.columns([2, 3, 3, 3, 2], vertical_alignment="bottom")
    rules = Rules(
        parts=columns[0].number_input(
            "Districts",
            2,
            MAX_PARTS,
            key=PARTS,
            help="How many districts a plan has.",
            persist_state="session",
        ),
        balance=columns[1].slider(
            "Balance",
            1,
            95,
            format="±%d%%",
            key="balance",
            help="How far a district's pixels may stray from an equal share.",
            persist_state="session",
        )
        / 100,
        compactness=columns[2].slider(
            "Compactness",
            0.0,
            1.0,
            usual.compactness,
            0.1,
            key="compactness",
            help="0 allows any shape. 1 allows borders no longer than a neutral plan's.",
            persist_state="session",
        ),
    )
    source = columns[3].selectbox(
        "Built from",
        [_TILES, *areas],
        key="units",
        help="Upload units, such as counties, on the Partitionings page.",
        persist_state="session",
    )
    adopted = st.session_state.pop(_ADOPTED, False)
    if not adopted and not columns[4].button(
        "Search", type="primary", disabled=session.busy(), width="stretch"
    ):
        return

    def work(on_progress: OnProgress, stop: threading.Event) -> None:
        gerrymander = Gerrymander(
            auditor.scored, rules, units=available.get(source), score=auditor.score_name
        )
        explore(state, gerrymander, cancelling(on_progress, stop))

    session.start_job(KIND, work)
    st.rerun()


def _plan_maps(
    auditor: Auditor, gerrymander: Gerrymander, found: dict[str, Found], finished: bool
) -> None:
    scored, title = auditor.scored, auditor.score.title
    scores = {
        g: auditor.audit(f.regions, noise_floor=False).scores.partitionings[0]
        for g, f in found.items()
    }
    # Fixed from the start, so that colours do not jump while the search runs.
    overall = next((each.overall for each in scores.values() if each.overall is not None), 0.5)
    reach = 3 * float(gerrymander.neutral.m_fair.max())
    scale = Scale.around(np.array([overall - reach / 2, overall + reach / 2]), auditor.score.unit)
    for column, goal in zip(st.columns(2), GOALS, strict=True):
        with column:
            if goal not in found:
                continue
            plan = found[goal].regions
            maps.score_map(
                f"Looks {goal}",
                scored.ground,
                plan,
                score_layers.by_score(scores[goal], title, scale),
                scale.unit.format(found[goal].m_fair),
                goal,
                group="plans",
                focus=shapely.box(*shapely.total_bounds(gerrymander.units.shapes)),
                height=300,
            )
            if finished:
                with st.container(horizontal=True):
                    if st.button("Keep as a partitioning", key=f"keep-{goal}"):
                        shelf = session.shelf()
                        name = shelf.keep(distinct_names([*shelf.entries(), plan.name])[-1], [plan])
                        st.toast(f"Kept as “{name}”. It can now be compared and protected.")
                    downloads.borders_button(plan)
    st.html(scale.legend(f"{title} in each district"))
    notes = ["These borders were chosen for their score, so they get no verdict against chance."]
    if scored.is_sample:
        notes.append("The search never saw the test pixels on which they are scored here.")
    if bridges := gerrymander.units.bridges:
        notes.append(f"Islands ({bridges}) count as joined to the nearest ground.")
    st.caption(" ".join(notes))


def _histogram(
    gerrymander: Gerrymander, found: dict[str, Found], available: dict[str, Partitioning]
) -> None:
    chart = st.container()
    parts = gerrymander.rules.parts
    alike = [name for name, each in available.items() if len(each.partition_names) == parts]
    names = st.multiselect(
        "Mark your partitionings on it",
        available,
        alike[-3:],
        max_selections=6,
        help="See where your own borders stand among the neutral plans.",
    )
    placings = [_place(gerrymander, available[name]) for name in names]
    with chart:
        widgets.chart(plan_histogram(gerrymander, plan_marks(found, placings)), "plans")
    for each in placings:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(session.literal(each.sentence))
            balance = max(1, int(np.ceil(100 * each.imbalance)))
            if (
                each.objections
                and OTHER_GROUND not in each.objections
                and 2 <= each.parts <= MAX_PARTS
                and balance <= 95
            ):
                settings = {PARTS: each.parts, "balance": balance, _ADOPTED: True}
                st.button(
                    "Use its count and balance",
                    f"like-{each.name}",
                    "Search again with these rules.",
                    st.session_state.update,
                    (settings,),
                )


def plan_marks(found: dict[str, Found], placings: list[Placing]) -> list[tuple[str, float, bool]]:
    extremes = [(f"{goal.capitalize()} found", each.m_fair, True) for goal, each in found.items()]
    return extremes + [
        (p.name, p.m_fair, not p.objections) for p in placings if p.m_fair is not None
    ]


@functools.lru_cache(maxsize=32)
def exploration(workspace: Workspace, auditor: Auditor) -> Exploration:
    return Exploration()


_place = functools.lru_cache(maxsize=32)(place)
