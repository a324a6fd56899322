"""The leads of the Compare page."""

import numpy as np

from spatialfair_core.audit.hot_spots import HotSpot
from spatialfair_core.audit.results import Audit
from spatialfair_core.geometry.grids import Grid
from spatialfair_core.geometry.partitioning import Partitioning
from spatialfair_core.metrics.assessment import WorstPartition
from spatialfair_core.metrics.metric import Metric
from spatialfair_core.names import capitalised
from spatialfair_core.presentation.findings.audit_findings import gap_span, hot_spot_headline
from spatialfair_core.presentation.findings.leads import GAP_MEANING, KeyFigure, Lead
from spatialfair_core.presentation.findings.wording import bearing, place

_CHECKING = "checking against chance…"


def audit_lead(audit: Audit) -> Lead:
    """Who is served badly, and whether that is chance. It may not have been tested yet."""
    audit = audit.unsearched
    scores, unit, overall = audit.scores, audit.score.unit, overall_figure(audit)
    if scores.m_fair is None or scores.worst is None:
        return Lead(f"No partition has the {audit.need} that a score needs.", (overall,))
    chance, alone = audit.m_fair, len(audit.partitionings) == 1
    named = _clearly_worst(audit) if chance else None
    lowest = named or scores.worst
    borders = audit.borders(lowest.partitioning)
    where = place(lowest.name, borders, alone)
    short = where if isinstance(borders, Grid) else lowest.name
    against = (
        f"{unit.format(lowest.score)}, against {unit.format(scores[lowest.partitioning].overall)}"
    )
    if not scores.m_fair:
        sentence = "Every partition that can be scored is served exactly as well as the whole."
    elif chance is None:
        sentence = f"The {unit.worst} score is in {short}: {against} overall. That may be chance."
    elif not chance.testable:
        sentence = "A search chose these borders for their score, so they get no verdict."
    else:
        verdict = "is real" if chance.is_real else "could be chance"
        who = f"{capitalised(short)} is served badly: {against} overall." if named else None
        sentence = f"{who or _nobody(audit)} The average gap {verdict}."
        if chance.is_real and not who:
            sentence = (
                "Places differ by more than chance, but no single partition is clearly worse."
            )
    tested = [each for name in audit.noise for each in audit.partitions(name) if each.verdict]
    worse = sum(each.verdict_among_all == "worse" for each in tested)
    left_out = sum(each.left_out for each in scores.partitionings)
    small = f"; {left_out:,} more too small" if left_out else ", beyond chance"
    return Lead(
        sentence,
        (
            overall,
            KeyFigure(
                "Average gap",
                unit.format(scores.m_fair),
                chance.verdict.lower() if chance else _CHECKING,
                GAP_MEANING,
                -1 if chance and chance.is_real else 0,
            ),
            KeyFigure(
                "Served badly" if named else f"{capitalised(unit.worst)} score",
                unit.format(lowest.score),
                where,
                merit=-1 if named else 0,
            ),
            KeyFigure(
                "Really worse",
                f"{worse:,} of {len(tested):,}" if tested else "–",
                f"partitions{small}" if chance else _CHECKING,
                "It allows for the number of partitions and partitionings that are shown.",
            ),
        ),
    )


def overall_figure(audit: Audit) -> KeyFigure:
    unit, note = audit.score.unit, f"on {audit.scores.pixels:,} {audit.noun}"
    if audit.interval and audit.scores.overall is not None:
        note = f"95% interval {' to '.join(map(unit.format, audit.interval))}"
    return KeyFigure(
        f"Overall {audit.score.title}", unit.format(audit.scores.overall), note, unit.key
    )


def grids_lead(family: Audit, slid: Audit) -> Lead:
    """`slid` is one grid at several offsets."""
    if not family.noise:
        return Lead(f"Plain grids are too fine for this map's {family.noun}.")
    unit, count = family.score.unit, len(family.noise)
    real = sum(noise.m_fair.is_real for noise in family.among_all.noise.values())
    gaps = {name: noise.m_fair.observed for name, noise in family.noise.items()}
    ends = {
        "Smallest gap": min(gaps, key=gaps.__getitem__),
        "Largest gap": max(gaps, key=gaps.__getitem__),
    }
    figures = [
        KeyFigure(title, unit.format(gaps[name]), f"on {name}") for title, name in ends.items()
    ]
    figures.append(KeyFigure("Real on", f"{real} of {count}", "grids, allowing for their number"))
    if slid.noise:
        spread = np.ptp([noise.m_fair.observed for noise in slid.noise.values()])
        title = f"Merely sliding {slid.partitionings[0].name}"
        figures.append(KeyFigure(title, unit.format(spread), f"moves it from {gap_span(slid)}"))
    return Lead(
        f"The same map has an average gap of {gap_span(family)}, depending on the grid. It is real "
        f"on {real} of {count} grids.",
        tuple(figures),
    )


def hot_spots_lead(audit: Audit, spots: list[HotSpot], regions: Partitioning) -> Lead:
    score: Metric = audit.score
    sentence = hot_spot_headline(spots, score)
    figures = [
        overall_figure(audit),
        KeyFigure("Hot spots", str(len(spots)), "found without borders"),
    ]
    if spots:
        at = min(range(len(spots)), key=lambda at: score.unit.sign * spots[at].score)
        where = bearing(regions.partition_names[at], regions)
        sentence += f" The worst lies in {where}."
        value = score.unit.format(spots[at].score)
        figures.append(KeyFigure("Worst hot spot", value, f"number {at + 1}, in {where}", merit=-1))
    return Lead(sentence, tuple(figures))


def _clearly_worst(audit: Audit) -> WorstPartition | None:
    """Among real places if one of them is, since people know those, and otherwise among all."""
    real = [each.name for each in audit.partitionings if not isinstance(each, Grid)]
    return (audit.among_all.worst_served(*real) if real else None) or audit.worst_served()


def _nobody(audit: Audit) -> str:
    if all(each.scored <= each.left_out for each in audit.scores.partitionings):
        return "Too few partitions can be scored to name the worst."
    return "No single partition is worse by more than chance."
