"""Each step's one sentence, from what was computed."""

import numpy as np

from spatialfair_core.guarantees.guarantee import Guarantee, Sweep
from spatialfair_core.metrics.assessment import PartitioningScores
from spatialfair_core.metrics.changes import BeforeAfter
from spatialfair_core.metrics.units import points
from spatialfair_core.presentation.findings.wording import moved

_NOTICEABLE = 0.005
_EVEN, _UNEVEN = 0.05, 0.15


def of_board(left: PartitioningScores, right: PartitioningScores) -> str:
    gaps = left.m_fair or 0, right.m_fair or 0
    figures = f"gaps of {points(gaps[0])} and {points(gaps[1])}"
    if min(gaps) < _EVEN and max(gaps) > _UNEVEN:
        first, second = ("fair" if gap < _EVEN else "unfair" for gap in gaps)
        return (
            f"The very same mistakes look {first} on the left and {second} on the right: {figures}."
        )
    if abs(gaps[0] - gaps[1]) < _NOTICEABLE:
        return f"These two sets of borders agree, with {figures}: try to make them disagree."
    return f"The very same mistakes give {figures}, so the verdict depends on the borders."


def of_states(states: PartitioningScores, chosen: int) -> str:
    best, worst = (states.partitions[int(f(states.scores))] for f in (np.nanargmax, np.nanargmin))
    own = states.partitions[chosen]
    yours = "" if own in (best, worst) else f", and {own.name} gets {points(own.score)}"
    return (
        f"One overall score of {points(states.overall)} hides that {best.name} gets "
        f"{points(best.score)} while {worst.name} gets {points(worst.score)}{yours}."
    )


def most_widened(scores: BeforeAfter) -> tuple[PartitioningScores, PartitioningScores]:
    return max(scores.pairs, key=lambda pair: (pair[1].m_fair or 0) - (pair[0].m_fair or 0))


def of_hiding(audited: BeforeAfter, others: BeforeAfter | None) -> str:
    opening = f"On the announced grids the gap {moved(audited.base.m_fair, audited.model.m_fair)}"
    if others is None:
        passes = (audited.model.m_fair or 0) <= (audited.base.m_fair or 0)
        return f"{opening}, so the tampered model {'passes' if passes else 'fails'} this audit."
    before, after = most_widened(others)
    if (after.m_fair or 0) - (before.m_fair or 0) < _NOTICEABLE:
        return f"{opening}, and your other checks show nothing either: try more."
    return f"{opening}, but on {after.name} it {moved(before.m_fair, after.m_fair)}: caught."


def of_shift(guarantee: Guarantee, sweep: Sweep, percent: int) -> str:
    (gaps,), certificate = sweep.gaps.values(), guarantee.certificate
    allowed = f"{100 * certificate.epsilon:g}"
    opening = (
        f"At {percent}% married, women and men are treated {points(gaps[percent])} points apart"
    )
    if gaps[percent] > certificate.epsilon:
        return f"{opening}, over the {allowed} allowed: the guarantee has expired."
    return f"{opening}, within the {allowed} allowed."
