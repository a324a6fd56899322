"""Each step's one sentence, from what was computed."""

import numpy as np

from spatialfair_core.districts.gerrymander import Found
from spatialfair_core.guarantees.guarantee import Guarantee, Sweep
from spatialfair_core.metrics.assessment import PartitioningScores
from spatialfair_core.metrics.changes import BeforeAfter
from spatialfair_core.metrics.units import points
from spatialfair_core.names import listed
from spatialfair_core.presentation.findings.wording import moved

_NOTICEABLE, _A_POINT = 0.005, 0.01
_MOST_NAMED = 4
_EVEN, _UNEVEN = 0.05, 0.15


def of_board(left: PartitioningScores, right: PartitioningScores) -> str:
    gaps = left.m_fair or 0, right.m_fair or 0
    figures = (
        f"an average gap of {points(gaps[0])} points on the left and {points(gaps[1])} on the right"
    )
    if min(gaps) < _EVEN and max(gaps) > _UNEVEN:
        return (
            "The very same mistakes look fair under one set of borders and unfair under the "
            f"other: {figures}."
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


def of_search(found: dict[str, Found]) -> str:
    return (
        f"With the model and its mistakes unchanged, borders alone make the average gap "
        f"{points(found['fairest'].m_fair)} points or {points(found['unfairest'].m_fair)}."
    )


def of_training(before: PartitioningScores, after: PartitioningScores, chosen: int) -> str:
    change = after.scores - before.scores
    gained = np.count_nonzero(change >= _A_POINT)
    paid = [before.partitions[at].name for at in np.flatnonzero(change <= -_A_POINT)]
    who = f" ({listed(paid)})" if 0 < len(paid) <= _MOST_NAMED else ""
    return (
        f"On land that it never saw, {gained} states gained a point or more and {len(paid)} "
        f"paid{who}. "
        f"{before.partitions[chosen].name} {moved(before.scores[chosen], after.scores[chosen])}, "
        f"the overall score {moved(before.overall, after.overall)}, and the average gap "
        f"{moved(before.m_fair, after.m_fair)}."
    )


def most_widened(scores: BeforeAfter) -> tuple[PartitioningScores, PartitioningScores]:
    return max(scores.pairs, key=lambda pair: (pair[1].m_fair or 0) - (pair[0].m_fair or 0))


def of_hiding(audited: BeforeAfter, others: BeforeAfter | None) -> str:
    opening = (
        "On the announced grids together the gap "
        f"{moved(audited.base.m_fair, audited.model.m_fair)} points"
    )
    if others is None:
        passes = (audited.model.m_fair or 0) <= (audited.base.m_fair or 0)
        return f"{opening}, so the tampered model {'passes' if passes else 'fails'} this audit."
    before, after = most_widened(others)
    if (after.m_fair or 0) - (before.m_fair or 0) < _NOTICEABLE:
        return f"{opening}, and your other checks show nothing either: try more."
    return (
        f"{opening}, but on {after.name} it {moved(before.m_fair, after.m_fair)}: checking more "
        "borders exposes the bias."
    )


def of_shift(guarantee: Guarantee, sweep: Sweep, percent: int) -> str:
    (gaps,), certificate = sweep.gaps.values(), guarantee.certificate
    now, allowed = round(100 * sweep.stratum.now), f"{100 * certificate.epsilon:g}"
    opening = (
        f"{'Certified' if certificate.certified else 'Trained'} when {now}% were married, the "
        f"model treats women and men {points(gaps[percent])} points apart"
    )
    if percent != now:
        opening += f" at {percent}%"
    if gaps[percent] > certificate.epsilon:
        return f"{opening}, over the {allowed} allowed: the guarantee has expired."
    over = np.flatnonzero(gaps > certificate.epsilon)
    if not len(over):
        return f"{opening}, and stays within the {allowed} allowed at any share."
    nearest = over[np.abs(over - now).argmin()]
    return f"{opening}: within the {allowed} allowed, a limit that it breaks at {nearest}%."
