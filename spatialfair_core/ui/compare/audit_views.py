"""The views of the Compare page. Each draws itself, and returns its finding."""

import functools
from dataclasses import replace

import numpy as np
import streamlit as st

from spatialfair_core.audit.assessment import Assessment
from spatialfair_core.audit.auditor import Audit, Auditor
from spatialfair_core.audit.hot_spots import HotSpot
from spatialfair_core.audit.noise import LEVEL
from spatialfair_core.figures import audit_charts, score_layers
from spatialfair_core.figures.map_images import ERROR_KEY
from spatialfair_core.figures.scales import Scale
from spatialfair_core.partitionings.grids import Grid, grid_family
from spatialfair_core.partitionings.partitioning import Partitioning
from spatialfair_core.reports.exporting import encode_audit
from spatialfair_core.reports.reporting import report_audit
from spatialfair_core.runs.findings import audit_findings as findings
from spatialfair_core.runs.findings.run_findings import gains_and_losses, points
from spatialfair_core.runs.run import BeforeAfter
from spatialfair_core.ui import downloads, maps, session, widgets
from spatialfair_core.ui.compare.partition_panel import partition_panel
from spatialfair_core.ui.subjects import Subject

VIEW = "compare-view"

_HEAT_MAP_SIDE = 8
_SHIFTS = [step / 10 for step in range(10)]
_MOST_MAPS = 6
_P_VALUE = st.column_config.NumberColumn(
    "p", format="%.3f", help="The share of fair maps that look as bad."
)


def side_by_side(subject: Subject, available: dict[str, Partitioning]) -> str:
    auditor, row = subject.auditor, st.container(horizontal=True, vertical_alignment="bottom")
    own = [name for name, each in available.items() if not isinstance(each, Grid)]
    usual = [name for name in ("2x2", "4x4", "1x5") if name in available]
    first = own[-2:] + usual[: max(1, 3 - len(own))]
    names = row.multiselect(
        "Partitionings to show",
        available,
        widgets.unless_set(_key("shown"), first or list(available)[:1]),
        max_selections=_MOST_MAPS,
        key=_key("shown"),
        help="Each gets a map, and goes into the report. Add more on the Partitionings page.",
        persist_state="session",
    )
    if not names:
        return "Choose one or more partitionings."
    everything = _audit(auditor, *available.values())
    shown = _audit(auditor, *(available[name] for name in names))
    with row:
        stem = session.file_name(shown.origin.name, "", shown.origin.notice)
        downloads.report_button(lambda: report_audit(shown, subject.run), stem)
        with st.popover("More files"):
            downloads.partition_buttons(lambda suffix: encode_audit(shown, suffix), stem)
    scale = Scale.around(np.concatenate([each.scores for each in shown.scores.partitionings]))
    picked = st.session_state.get(_key("picked"))
    if picked and not (
        picked[0] in names and picked[1] < len(available[picked[0]].partition_names)
    ):
        picked = None  # it was picked on other borders
    if not picked and (worst := shown.scores.worst):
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
                    {_key("picked"): (name, at)}
                ),
            )
    st.html(scale.legend(f"{auditor.score.title} in each partition"))
    if picked:
        partition_panel(auditor, shown, available[picked[0]], picked[1])
    st.subheader("All partitionings, least fair first")
    _ranking_table(everything)
    return findings.audit_headline(shown)


def preset_side_by_side(names: list[str], picked: tuple[str, int] | None = None) -> None:
    st.session_state.update({VIEW: "Side by side", _key("shown"): names, _key("picked"): picked})


def preset_two_models(name: str) -> None:
    st.session_state.update({VIEW: "Two models", _key("paired"): name})


def _key(name: str) -> str:
    return f"{name}-{session.workspace().scene_key}"


def score_map(
    auditor: Auditor,
    audit: Audit,
    partitioning: Partitioning,
    scale: Scale,
    key: str,
    title: str = "",
    height: int = 250,
    **options: object,
) -> None:
    """One partitioning's scores under a heading with its gap, noise floor and verdict."""
    scores, noise = audit.scores[partitioning.name], audit.noise.get(partitioning.name)
    st.markdown(
        f"**{session.literal(title or partitioning.name)}:** average gap {points(scores.m_fair)}"
    )
    maps.show_map(
        partitioning.frame,
        key,
        partitioning=partitioning,
        shading=score_layers.by_score(scores, auditor.score.title, scale, noise),
        above=[maps.ground_url(auditor.scored.ground)],
        group="audit",
        height=height,
        **options,  # type: ignore[arg-type]
    )
    st.caption(findings.chance_caption(noise.m_fair) if noise else "Too few pixels.")


def every_grid(subject: Subject, available: dict[str, Partitioning]) -> str:
    auditor = subject.auditor
    frame = auditor.scored.frame
    side = min(_HEAT_MAP_SIDE, *frame.shape)
    grids = {grid.name: grid for grid in grid_family(frame, side, side)}
    left, right = st.columns(2)
    with left:
        family = _audit(auditor, *grids.values())
        widgets.chart(audit_charts.grid_heat_map(family, side), "heat-map")
    with right:
        chart = st.container()
        grid = grids[
            st.selectbox(
                "Grid to shift",
                grids,
                list(grids).index("4x4") if "4x4" in grids else 0,
                help="Its borders slide down and right by up to one cell.",
            )
        ]
        shifted = _audit(auditor, *(replace(grid, offset=(shift, shift)) for shift in _SHIFTS))
        with chart:
            widgets.chart(audit_charts.shift_curve(shifted, _SHIFTS), "shifts")
    st.caption("Finer grids show larger gaps even by chance, so read each beside its noise floor.")
    if not (family.noise and shifted.noise):
        return "These grids are too fine for this map's pixels."
    return (
        f"{findings.grids_finding(family)} Merely shifting {grid.name} moves it from "
        f"{findings.gap_span(shifted)}."
    )


def two_models(subject: Subject, available: dict[str, Partitioning]) -> str:
    auditor = subject.auditor
    scored = auditor.scored
    if scored.rival is None:
        return (
            "There is only one model here. Train a fairer one, or load two finished maps together."
        )
    st.session_state.setdefault(_key("paired"), list(available)[-1])
    name = st.selectbox(
        "Partitioning",
        available,
        key=_key("paired"),
        width=260,
        help="The borders on all three maps.",
    )
    partitioning = available[name]
    other = session.auditor(session.swapped(scored), auditor.score_name)
    audits = [_audit(each, partitioning) for each in (other, auditor)]
    before, after = (each.scores.partitionings[0] for each in audits)
    scale, change = Scale.around(np.r_[before.scores, after.scores]), Scale.of_change()
    *sides, last = st.columns(3)
    for index, (column, each, audit) in enumerate(
        zip(sides, (other, auditor), audits, strict=True)
    ):
        with column:
            score_map(each, audit, partitioning, scale, f"model-{index}", each.scored.name)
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
    changes = gains_and_losses(BeforeAfter(*(each.scores for each in audits)), auditor.score.title)
    return f"From “{other.scored.name}” to “{scored.name}”, {changes}"


def hot_spots(subject: Subject, available: dict[str, Partitioning]) -> str:
    auditor = subject.auditor
    scored, spots, regions = auditor.scored, auditor.hot_spots, auditor.hot_spot_regions
    scores = _audit(auditor, regions, noise_floor=False).scores if spots else None
    board, panel = st.columns([2, 1])
    with board:
        maps.show_map(
            scored.frame,
            "hot-spots",
            below=[maps.errors_url(scored)],
            partitioning=regions if spots else None,
            shading=score_layers.marked(regions),
            height=420,
        )
        st.caption(f"{ERROR_KEY} Hot spots are outlined and numbered.")
    with panel:
        if scores:
            _hot_spot_table(spots, scores, auditor.score.title)
        st.caption(
            "Windows of many sizes slide over the map. One counts only if it has more errors than "
            f"the worst window in 95% of simulated fair maps, whose errors clump as these do (up "
            f"to about {auditor.worlds.reach} pixels)."
        )
        if spots:
            downloads.borders_button(regions)
    return findings.hot_spot_headline(spots)


def _hot_spot_table(spots: list[HotSpot], scores: Assessment, title: str) -> None:
    rows = [
        {"hot_spot": each.name, "score": each.score, "p_value": spot.p_value}
        for spot, each in zip(spots, scores.partitionings[0].partitions, strict=True)
    ]
    st.markdown(session.literal(f"Overall {title} is {points(scores.overall)}."))
    widgets.score_table(
        rows, {"hot_spot": "Region", "score": title, "p_value": _P_VALUE}, ["score"]
    )


def _ranking_table(audit: Audit) -> None:
    if not (rows := findings.ranking(audit)):
        return
    titles = {
        "partitioning": "Partitioning",
        "scored": "Partitions scored",
        "m_fair": "Average gap",
        "noise_floor": "By chance",
        "p_value": _P_VALUE,
        "verdict": "Verdict",
        "worst_partition": "Worst partition",
        "worst_score": "Its score",
    }
    widgets.score_table(rows, titles, in_points=("m_fair", "noise_floor", "worst_score"))
    st.caption(
        "“By chance” is the noise floor: the gap in simulated maps that favour no place, but whose "
        f"errors clump as these do, up to about {audit.reach} pixels. Real means p ≤ {LEVEL}."
    )
    downloads.table_button(
        rows, session.file_name(audit.origin.name, "-partitionings", audit.origin.notice)
    )


@functools.lru_cache(maxsize=32)
def _audit(auditor: Auditor, *partitionings: Partitioning, noise_floor: bool = True) -> Audit:
    return auditor.audit(partitionings, noise_floor=noise_floor)
