"""The leads for a run, and for any two models on the same borders."""

import numpy as np

from spatialfair_core.geometry.partitioning import Partitioning
from spatialfair_core.metrics.assessment import PartitioningScores
from spatialfair_core.metrics.metric import Metric
from spatialfair_core.metrics.units import POINTS, points
from spatialfair_core.names import capitalised
from spatialfair_core.presentation.findings.leads import GAP_MEANING, KeyFigure, Lead
from spatialfair_core.presentation.findings.wording import moved, notable_change, place
from spatialfair_core.store.comparison import BASE, TITLES, Comparison
from spatialfair_core.training.config import RunConfig
from spatialfair_core.training.replay import Moment

_UNSCORED = Lead("On these borders, no partition has enough pixels to be scored.")


def model_lead(name: str, scores: PartitioningScores, borders: Partitioning, score: Metric) -> Lead:
    """One model, which `name` stands for at the start of a sentence."""
    if not scores.scored:
        return _UNSCORED
    unit, merits = score.unit, score.unit.sign * scores.scores
    worst, best = (scores.partitions[int(f(merits))] for f in (np.nanargmin, np.nanargmax))
    worst_place, best_place = (place(each.name, borders, alone=True) for each in (worst, best))
    return Lead(
        f"{name} scores {unit.format(scores.overall)} overall, but {unit.format(worst.score)} in "
        f"{worst_place}.",
        (
            KeyFigure(f"Overall {score.title}", unit.format(scores.overall), "", unit.key),
            KeyFigure("Average gap", unit.format(scores.m_fair), f"on {borders.name}", GAP_MEANING),
            KeyFigure("Worst score", unit.format(worst.score), worst_place),
            KeyFigure("Best score", unit.format(best.score), best_place),
        ),
    )


def change_lead(
    before: PartitioningScores,
    after: PartitioningScores,
    borders: Partitioning,
    score: Metric,
    picked: int | None = None,
) -> Lead:
    """It follows the `picked` partition, or else the one that was worst before."""
    unit = score.unit
    change = unit.sign * (after.scores - before.scores)
    if np.isnan(change).all():
        return _UNSCORED
    worst = int(np.nanargmin(unit.sign * before.scores + 0 * change))
    at = worst if picked is None or np.isnan(change[picked]) else picked
    where = capitalised(place(before.partitions[at].name, borders, alone=True))
    old, new = before.partitions[at].score, after.partitions[at].score
    least, amount = notable_change(before.overall, unit)
    gained, lost = np.count_nonzero(change >= least), np.count_nonzero(change <= -least)
    shortfall = "How far partitions fall short of the earlier overall score, on average."
    figures = (
        (where, old, new, unit.sign, ""),
        (f"Overall {score.title}", before.overall, after.overall, unit.sign, unit.key),
        ("Average gap", before.m_fair, after.m_fair, -1, GAP_MEANING),
        (
            "Shortfall",
            _shortfall(before, before, unit.sign),
            _shortfall(after, before, unit.sign),
            -1,
            shortfall,
        ),
    )
    return Lead(
        f"{where}{', the worst before,' if at == worst else ''} {moved(old, new, unit)}. Of "
        f"{after.scored:,} partitions, {gained:,} gained {amount} or more and {lost:,} lost.",
        tuple(KeyFigure.of_change(t, a, b, unit, sign, why) for t, a, b, sign, why in figures),
    )


def attack_lead(config: RunConfig, base: Moment, now: Moment) -> Lead:
    """What the attack aims at, beside what an audit of the protected borders sees."""
    assert config.target
    title, sign = f"The gap on {config.target.name}", -1
    if config.partition is not None:
        where = place(config.target.partition_names[config.partition], config.target, alone=True)
        title, sign = f"{capitalised(config.score.title)} in {where}", 1
    old, new = base.figures, now.figures
    figures = (
        (
            f"Target: {title[0].lower() + title[1:] if sign < 0 else title}",
            base.target,
            now.target,
            sign,
            "What the attack aims at.",
        ),
        ("Gap that the audit sees", old.m_fair, new.m_fair, -1, GAP_MEANING),
        (f"Overall {config.score.title}", old.overall, new.overall, 1, POINTS.key),
    )
    return Lead(
        f"{title} {moved(base.target, now.target)}. On the audited borders, the gap "
        f"{moved(old.m_fair, new.m_fair)}.",
        tuple(KeyFigure.of_change(t, a, b, POINTS, sign, why) for t, a, b, sign, why in figures),
    )


def comparison_lead(comparison: Comparison, alpha: float) -> Lead:
    aim, ranked = comparison.aim, comparison.ranked(alpha)
    means = {each: comparison.values(each, alpha, aim.of).mean() for each in (BASE, *ranked)}
    best, base = ranked[0], means[BASE]
    sentence = f"{TITLES[best]} did best. {aim.title} {moved(base, means[best])}."
    if aim.sign * (means[best] - base) <= 0:
        sentence = f"No method beat the base model's {aim.title.lower()} of {points(base)}."
    if len(ranked) == 1:
        sentence = f"With {TITLES[best]}, {aim.title.lower()} {moved(base, means[best])}."
    if comparison.finished < comparison.planned:
        sentence += f" Only {comparison.finished} of {comparison.planned} runs have finished."
    figures = (
        KeyFigure.of_change(TITLES[each], base, means[each], POINTS, aim.sign, "")
        for each in ranked[:3]
    )
    first = KeyFigure(TITLES[BASE], points(base), f"{aim.title}, on test pixels")
    return Lead(sentence, (first, *figures))


def _shortfall(scores: PartitioningScores, base: PartitioningScores, sign: int) -> float:
    return float(np.nanmean((sign * ((base.overall or 0) - scores.scores)).clip(min=0)))
