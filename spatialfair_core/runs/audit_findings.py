"""What an audit found, in plain sentences and tables."""

import numpy as np

from spatialfair_core.audit.auditor import Audit
from spatialfair_core.audit.districts.gerrymander import Found, Gerrymander
from spatialfair_core.audit.hot_spots import HotSpot
from spatialfair_core.audit.noise import LEVEL
from spatialfair_core.audit.partition_detail import PartitionDetail
from spatialfair_core.runs.findings import points
from spatialfair_core.runs.score_tables import Row


def audit_headline(audit: Audit) -> str:
    scores, chance = audit.scores, audit.m_fair
    opening = f"Overall {audit.score.title} is {points(scores.overall)}"
    if scores.worst is None:
        return f"{opening}, and no partition has enough pixels to be scored."
    sentence = f"{opening}, and partitions lie {points(scores.m_fair)} points from it on average"
    if chance and chance.p_value is not None:
        verdict = "so the gap is real" if chance.p_value <= LEVEL else "so it could be chance"
        sentence += f"; chance alone gives about {points(chance.noise_floor)}, {verdict}"
    worst = scores.worst
    place = f"{worst.name} of {worst.partitioning}"
    return f"{sentence}. The worst served is {place}, at {points(worst.score)}."


def ranking(audit: Audit) -> list[Row]:
    """One row for each partitioning that can be scored, the least fair first."""
    rows = []
    for each in audit.scores.partitionings:
        if each.m_fair is None:
            continue
        worst, noise = each.partitions[int(np.nanargmin(each.scores))], audit.noise.get(each.name)
        rows.append(
            {
                "partitioning": each.name,
                "m_fair": each.m_fair,
                "noise_floor": noise and noise.m_fair.noise_floor,
                "p_value": noise and noise.m_fair.p_value,
                "verdict": noise and noise.m_fair.verdict,
                "worst_partition": worst.name,
                "worst_score": worst.score,
            }
        )
    return sorted(rows, key=lambda row: -row["m_fair"])


def partition_verdict(gap: float, p_value: float) -> str:
    if np.isnan(p_value):
        return "not tested"
    return (
        f"really {'worse' if gap < 0 else 'better'}" if p_value <= LEVEL else "this could be chance"
    )


def gap_explanation(detail: PartitionDetail) -> str:
    mix, same = detail.from_class_mix, detail.from_same_classes
    return (
        f"Of its gap of {points(mix + same, signed=True)} points, {points(mix, signed=True)} comes "
        f"from having {'harder' if mix < 0 else 'easier'} classes, and {points(same, signed=True)} "
        f"from doing {'worse' if same < 0 else 'better'} on the same classes."
    )


def hot_spot_headline(spots: list[HotSpot]) -> str:
    if not spots:
        return "No region has more errors than chance could explain, at any size that was tried."
    regions = "One region has" if len(spots) == 1 else f"{len(spots)} regions have"
    return f"{regions} more errors than chance can explain, whatever the borders."


def gerrymander_headline(gerrymander: Gerrymander, found: dict[str, Found]) -> str:
    typical = float(np.median(gerrymander.neutral.m_fair))
    extremes = [
        f"{points(each.m_fair)} under the {goal} borders found" for goal, each in found.items()
    ]
    return (
        f"The same map has an average gap of {points(typical)} points under a typical plan of "
        f"{gerrymander.rules.parts} districts{', but ' * bool(found)}{' and '.join(extremes)}."
    )
