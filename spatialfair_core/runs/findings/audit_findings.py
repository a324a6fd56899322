"""What an audit found, in plain sentences and tables."""

import numpy as np

from spatialfair_core.audit.auditor import Audit
from spatialfair_core.audit.districts.gerrymander import Found, Gerrymander
from spatialfair_core.audit.fairness import MIN_PARTITION_PIXELS
from spatialfair_core.audit.hot_spots import HotSpot
from spatialfair_core.audit.noise import LEVEL, Chance
from spatialfair_core.audit.partition_detail import PartitionDetail
from spatialfair_core.names import listed
from spatialfair_core.runs.findings.run_findings import NOTABLE, place, points
from spatialfair_core.runs.findings.score_tables import Row, audit_rows

_NAMED = 2


def audit_headline(audit: Audit) -> str:
    scores, chance, worst = audit.scores, audit.m_fair, audit.scores.worst
    opening = f"Overall {audit.score.title} is {points(scores.overall)}"
    if worst is None:
        return (
            f"{opening}, and no partition has the {MIN_PARTITION_PIXELS} pixels that a score needs."
        )
    if not scores.m_fair:
        return f"{opening}, and every partition that can be scored has just that."
    names = [each.name for each in scores.partitionings if each.m_fair is not None]
    mean = "it" if min(map(audit.cover, names)) == 1 else "the score of the ground that they cover"
    over = " and ".join(names) if len(names) <= _NAMED else f"{len(names)} partitionings"
    sentence = (
        f"{opening}. Over {over}, partitions lie {points(scores.m_fair)} points from {mean} on "
        "average"
    )
    sentence += _against_chance(chance)
    sentence += (
        f". The worst served is {place(worst.name, worst.partitioning, len(names) == 1)}, at "
        f"{points(worst.score)}."
    )
    occupied = [p for each in scores.partitionings for p in each.partitions if p.pixels]
    if left_out := sum(each.score is None for each in occupied):
        sentence += (
            f" Left out, with too few pixels to score: {left_out:,} of {len(occupied):,} "
            "partitions."
        )
    return sentence


def chance_caption(chance: Chance) -> str:
    usual, most = points(chance.noise_floor), points(chance.noise_ceiling)
    return f"By chance {usual}, up to {most}. {chance.verdict}."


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
                "scored": f"{np.count_nonzero(~np.isnan(each.scores))} of {len(each.partitions)}",
                "m_fair": each.m_fair,
                "noise_floor": noise and noise.m_fair.noise_floor,
                "p_value": noise and noise.m_fair.p_value,
                "verdict": noise and noise.m_fair.verdict,
                "worst_partition": worst.name,
                "worst_score": worst.score,
            }
        )
    return sorted(rows, key=lambda row: -row["m_fair"])


def partitioning_finding(audit: Audit, name: str) -> str:
    scores, noise = audit.scores[name], audit.noise.get(name)
    rows = [r for r in audit_rows(audit) if r["partitioning"] == name and r["score"] is not None]
    if not rows:
        return f"In {name}, no partition has the {MIN_PARTITION_PIXELS} pixels that a score needs."
    if not scores.m_fair:
        return f"Across {name}, every partition that can be scored has the same score."
    verdict = _against_chance(noise.m_fair if noise else None)
    sentences = [
        f"Across {name}, the {len(rows):,} scored partitions lie {points(scores.m_fair)} points "
        f"from the overall {points(scores.overall)} on average{verdict}."
    ]
    if (cover := audit.cover(name)) < 1:
        sentences.append(
            f"These borders cover only {cover:.0%} of the scored pixels, and that overall score "
            "is for their ground."
        )
    below = sorted((row for row in rows if row["gap"] < -NOTABLE), key=lambda row: row["score"])
    if below:
        lowest = (f"{row['partition']} ({points(row['score'])})" for row in below[:3])
        sentences.append(f"Served worst: {listed(lowest)}.")
    if any(each.name == name and each.searched for each in audit.partitionings):
        sentences.append("A search drew these borders for their score, so they show an extreme.")
    elif noise:
        worse = [row["partition"] for row in below if (row["p_value"] or 1) <= LEVEL]
        sentences.append(
            f"Taken one by one, {listed(worse, 8)} {'is' if len(worse) == 1 else 'are'} worse by "
            "more than chance."
            if worse
            else "Taken one by one, none is worse by more than chance."
        )
    return " ".join(sentences)


def grids_finding(grids: Audit) -> str:
    """Whether the verdict holds over a family of grids."""
    if not (count := len(grids.noise)):
        return "Plain grids are too fine for this map's pixels."
    real = sum(noise.m_fair.is_real for noise in grids.noise.values())
    verdict = {count: "is real on all of them", 0: "could be chance on all of them"}.get(
        real, f"is real on {real} of them"
    )
    return (
        f"On {count} plain grids over the whole map, the average gap runs from "
        f"{gap_span(grids)} points, and {verdict}."
    )


def gap_span(audit: Audit) -> str:
    gaps = [noise.m_fair.observed for noise in audit.noise.values()]
    return f"{points(min(gaps))} to {points(max(gaps))}"


def chance_span(chance: Chance) -> str:
    return f"{points(chance.noise_floor)} to {points(chance.noise_ceiling)}"


def starred_gap(chance: Chance) -> str:
    return points(chance.observed) + "*" * chance.is_real


def gap_explanation(detail: PartitionDetail) -> str:
    mix, same = detail.from_class_mix, detail.from_same_classes
    return (
        f"Of its gap of {points(mix + same, signed=True)} points, {points(mix, signed=True)} comes "
        f"from having {'harder' if mix < 0 else 'easier'} classes, and {points(same, signed=True)} "
        f"from doing {'worse' if same < 0 else 'better'} on the same classes."
    )


def hot_spot_headline(spots: list[HotSpot]) -> str:
    if not spots:
        return "A scan that ignores borders, and has to be stricter, finds no hot spot."
    regions = "One hot spot has" if len(spots) == 1 else f"{len(spots)} hot spots have"
    return f"{regions} more errors than chance can explain, whatever the borders."


def gerrymander_headline(gerrymander: Gerrymander, found: dict[str, Found]) -> str:
    typical = float(np.median(gerrymander.neutral.m_fair))
    if not typical:
        return "The map scores the same everywhere, so no borders can make it look unfair."
    extremes = [
        f"{points(each.m_fair)} under the {goal} borders found" for goal, each in found.items()
    ]
    return (
        f"The same map has an average gap of {points(typical)} points under a typical plan of "
        f"{gerrymander.rules.parts} districts{', but ' * bool(found)}{' and '.join(extremes)}."
    )


def _against_chance(chance: Chance | None) -> str:
    if not (chance and chance.testable):
        return ""
    verdict = "so the gap is real" if chance.is_real else "so it could be chance"
    return f"; chance alone gives up to {points(chance.noise_ceiling)}, {verdict}"
