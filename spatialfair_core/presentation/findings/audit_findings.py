"""What an audit found, in plain sentences and tables."""

from typing import TYPE_CHECKING

import numpy as np

from spatialfair_core.audit.chance import Chance
from spatialfair_core.audit.hot_spots import HotSpot
from spatialfair_core.audit.noise import Noise
from spatialfair_core.audit.results import Audit, PartitionResult
from spatialfair_core.io.csv_files import Row
from spatialfair_core.metrics.assessment import WorstPartition
from spatialfair_core.metrics.metric import Metric
from spatialfair_core.metrics.units import Unit
from spatialfair_core.names import capitalised, listed
from spatialfair_core.presentation.findings.wording import place

if TYPE_CHECKING:  # slow to import, and no part of an audit
    from spatialfair_core.districts.gerrymander import Found, Gerrymander

_NAMED = 2


def audit_headline(audit: Audit) -> str:
    """Borders that a search chose are set aside, so that the others still get their verdict."""
    searched = [
        each.name for each in audit.partitionings if each not in audit.unsearched.partitionings
    ]
    aside = f" Set aside, as a search chose them: {listed(searched)}." if searched else ""
    return _headline(audit.unsearched) + aside


def _headline(audit: Audit) -> str:
    scores, chance, unit = audit.scores, audit.m_fair, audit.score.unit
    opening = f"Overall {audit.score.title} is {unit.format(scores.overall)}"
    if scores.m_fair is None:
        return f"{opening}, and no partition has the {audit.need} that a score needs."
    names = [each.name for each in scores.partitionings if each.m_fair is not None]
    partial = [name for name in names if audit.cover(name) < 1]
    mean = "the score of the ground that they cover" if partial else "it"
    over = " and ".join(names) if len(names) <= _NAMED else f"{len(names)} partitionings"
    sentences = [
        f"{opening}. Over {over}, partitions lie {unit.amount(scores.m_fair)} from {mean} on "
        f"average{_against_chance(chance, unit)}.",
        *(
            f"{name} covers {audit.cover(name):.0%} of the {audit.noun}, which score "
            f"{unit.format(scores[name].overall)}."
            for name in partial[:_NAMED]
        ),
        worst_finding(audit),
    ]
    if not scores.m_fair:
        sentences = [f"{opening}, and every partition that can be scored has just that."]
    return " ".join(filter(None, [*sentences, left_out_finding(audit)]))


def worst_finding(audit: Audit) -> str:
    """Who is served worst, where the evidence can say."""
    scorable = [each for each in audit.scores.partitionings if each.m_fair is not None]
    if not (worst := audit.worst_served()):
        if all(each.scored <= each.left_out for each in scorable):
            return "Too few can be scored to name the worst served."
        tested = any(noise.m_fair.testable for noise in audit.noise.values())
        return "No single partition is worse by more than chance." if tested else ""
    unit, alone = audit.score.unit, len(scorable) == 1
    where = place(worst.name, audit.borders(worst.partitioning), alone)
    where += f", at {unit.format(worst.score)}"
    if audit.reach is None:
        return f"The {unit.worst} score, which was not tested against chance, is in {where}."
    if worst == audit.scores.worst:
        return f"The worst served is {where}."
    return f"Of those that are worse by more than chance, the {unit.worst} is {where}."


def left_out_finding(audit: Audit) -> str:
    left_out = sum(each.left_out for each in audit.scores.partitionings)
    total = left_out + sum(each.scored for each in audit.scores.partitionings)
    if not left_out:
        return ""
    return f"Left out, with under {audit.need}: {left_out:,} of {total:,} partitions."


def chance_caption(noise: Noise, unit: Unit) -> str:
    chance = noise.m_fair
    ceiling = chance.mix_ceiling if chance.needs_class_mix else chance.noise_ceiling
    cause = "Those give" if chance.needs_class_mix else "Chance gives"
    return f"{chance.verdict}. {cause} up to {unit.format(ceiling)}."


def ranking(audit: Audit) -> list[Row]:
    """One row for each partitioning that can be scored, the least fair first.

    A reader picks from a ranking, so its verdicts allow for the number of partitionings.
    """
    rows, audit = [], audit.among_all
    for each in audit.scores.partitionings:
        if each.m_fair is None:
            continue
        worst, noise = audit.worst_served(each.name), audit.noise.get(each.name)
        rows.append(
            {
                "partitioning": each.name,
                "scored": f"{each.scored} of {len(each.partitions)}",
                "m_fair": each.m_fair,
                "noise_floor": noise and noise.m_fair.noise_floor,
                "class_mix": noise and noise.class_mix_gap,
                "p_value": noise and noise.m_fair.p_value,
                "verdict": noise and noise.m_fair.verdict,
                "worst_partition": worst and worst.name,
                "worst_score": worst and worst.score,
            }
        )
    return sorted(rows, key=lambda row: -row["m_fair"])


def ranking_cells(audit: Audit, row: Row) -> tuple[dict[str, str], dict[str, str]]:
    """A row of the `ranking` as text, by column title: its gap, and how that stands to chance."""
    name, unit, against = row["partitioning"], audit.score.unit, {}
    gap = {"Partitioning": name, "Scored": row["scored"], "Average gap": unit.format(row["m_fair"])}
    if noise := audit.among_all.noise.get(name):
        span = noise.m_fair.noise_floor, noise.m_fair.noise_ceiling
        against["By chance"] = " to ".join(map(unit.format, span))
        if row["class_mix"] is not None:
            against["Class mix"] = unit.format(row["class_mix"])
        against["Verdict"] = row["verdict"]
    return gap, against


def partitioning_finding(audit: Audit, name: str) -> str:
    scores, noise, unit = audit.scores[name], audit.noise.get(name), audit.score.unit
    if not scores.scored:
        return f"In {name}, no partition has the {audit.need} that a score needs."
    if not scores.m_fair:
        return f"Across {name}, every partition that can be scored has the same score."
    verdict = _against_chance(noise.m_fair if noise else None, unit, len(audit.noise))
    sentences = [
        f"Across {name}, the {scores.scored:,} scored partitions lie {unit.amount(scores.m_fair)} "
        f"from the overall {unit.format(scores.overall)} on average{verdict}."
    ]
    if noise:
        sentences += _class_mix_gap(noise, unit)
    if scores.left_out:
        sentences.append(f"Left out, with under {audit.need}: {scores.left_out:,}.")
    if (cover := audit.cover(name)) < 1:
        sentences.append(
            f"These borders cover only {cover:.0%} of the scored {audit.noun}, and that overall "
            "score is for their ground."
        )
    if any(each.name == name and each.searched for each in audit.partitionings):
        sentences.append("A search drew these borders for their score, so they show an extreme.")
    elif noise:
        sentences += _one_by_one(audit, name)
    elif lowest := audit.worst_served(name):
        sentences.append(f"Worst, and not tested against chance: {_with_scores([lowest], unit)}.")
    return " ".join(sentences)


def partition_finding(audit: Audit, name: str, own: PartitionResult) -> str:
    """One partition of the partitioning `name`: its score and verdict, then its class mix."""
    if own.gap is None:
        return f"It is left out: {own.left_out}."
    unit = audit.score.unit
    sentence = f"{capitalised(audit.score.title)} here is {unit.format(own.value)}"
    if own.low is not None:
        sentence += f" (95% interval {unit.format(own.low)} to {unit.format(own.high)})"
    sentence += (
        f", against {unit.format(audit.scores[name].overall)} overall: {verdict_words(own)}."
    )
    return " ".join(filter(None, [sentence, class_mix_finding(audit, own)]))


def class_mix_finding(audit: Audit, own: PartitionResult) -> str:
    """How much of a partition's gap comes from its classes, and whether the rest is real."""
    if own.gap is None or own.class_mix is None or own.same_classes is None:
        return ""
    unit = audit.score.unit
    gap, mix, rest = (
        unit.format(each, signed=True) for each in (own.gap, own.class_mix, own.gap - own.class_mix)
    )
    split = f"Its gap is {gap}, and its mix of classes alone would give {mix}."
    if own.same_classes in ("worse", "better"):
        real = f"is real: it is {own.same_classes} on the same classes"
        return f"{split} The difference, {rest}, {real}."
    return f"{split} The difference, {rest}, could be chance."


def verdict_words(own: PartitionResult) -> str:
    if own.value is None or own.gap is None:
        return "left out"
    if own.verdict is None or own.low is None or own.high is None:
        return "not tested"
    if own.verdict != "unclear":
        return f"really {own.verdict}"
    holds_overall = own.low <= own.value - own.gap <= own.high
    return "could be chance" if holds_overall else "could be chance, among so many partitions"


def grids_finding(grids: Audit) -> str:
    """Whether the verdict holds over a family of grids, allowing for their number."""
    if not (count := len(grids.noise)):
        return f"Plain grids are too fine for this map's {grids.noun}."
    real = sum(noise.m_fair.is_real for noise in grids.among_all.noise.values())
    verdict = {count: "is real on all of them", 0: "could be chance on all of them"}.get(
        real, f"is real on {real} of them"
    )
    return (
        f"On {count} plain grids over the whole map, the average gap runs from "
        f"{gap_span(grids)} and, allowing for their number, {verdict}."
    )


def gap_span(audit: Audit) -> str:
    gaps = [noise.m_fair.observed for noise in audit.noise.values()]
    return f"{audit.score.unit.format(min(gaps))} to {audit.score.unit.amount(max(gaps))}"


def starred_gap(chance: Chance, unit: Unit) -> str:
    return f"{unit.format(chance.observed)}*" if chance.is_real else unit.format(chance.observed)


def hot_spot_headline(spots: list[HotSpot], score: Metric) -> str:
    if not spots:
        return "A scan that ignores borders, and has to be stricter, finds no hot spot."
    regions = "One hot spot has" if len(spots) == 1 else f"{len(spots)} hot spots have"
    worse = f"a {score.unit.worse} {score.title}"
    return f"{regions} {worse} than chance can explain, whatever the borders."


def gerrymander_headline(gerrymander: "Gerrymander", found: dict[str, "Found"]) -> str:
    typical, unit = float(np.median(gerrymander.neutral.m_fair)), gerrymander.score.unit
    if not typical:
        return "The map scores the same everywhere, so no borders can make it look unfair."
    extremes = " and ".join(
        f"{unit.format(each.m_fair)} under the {goal} borders found" for goal, each in found.items()
    )
    return (
        f"The same map has an average gap of {unit.amount(typical)} under a typical plan of "
        f"{gerrymander.rules.parts} districts{f', but {extremes}' if found else ''}."
    )


def _class_mix_gap(noise: Noise, unit: Unit) -> list[str]:
    gap = noise.class_mix_gap
    return [] if gap is None else [f"The mix of classes alone would give {unit.format(gap)}."]


def _against_chance(chance: Chance | None, unit: Unit, among: int = 1) -> str:
    if not (chance and chance.testable):
        return ""
    verdict = "so the gap is real" if chance.is_real else "so it could be chance"
    choice = "" if chance.highest is None else f"allowing for the {among} partitionings tried, "
    alone = f"; {choice}chance alone gives up to {unit.format(chance.noise_ceiling)}"
    if chance.needs_class_mix:
        mixed = f"up to {unit.format(chance.mix_ceiling)} on this mix of classes"
        return f"{alone}, but evenly spread errors give {mixed}, {verdict}"
    return f"{alone}, {verdict}"


def _one_by_one(audit: Audit, name: str) -> list[str]:
    sentences = ["Taken one by one, none is worse by more than chance."]
    if worse := audit.clearly_worse(name):
        named = _with_scores(worse, audit.score.unit)
        sentences = [f"Worse than overall by more than chance: {named}."]
    if same := [each.name for each in audit.partitions(name) if each.same_classes == "worse"]:
        sentences.append(f"Worse than elsewhere on the same classes: {listed(same, 8)}.")
    return sentences


def _with_scores(partitions: list[WorstPartition], unit: Unit) -> str:
    return listed((f"{each.name} ({unit.format(each.score)})" for each in partitions), 8)
