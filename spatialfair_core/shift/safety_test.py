"""Running the safety test once, and saying what it found."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from spatialfair_core.errors import InputError
from spatialfair_core.shift.bounds import Evidence, Gap, Limits, joined, normal_quantile
from spatialfair_core.shift.mixes import MixBox

_MOST_DATA = 1000


@dataclass(frozen=True)
class Outcome:
    """At `worst_mix`, where `upper_bound` is highest, `piece` has the point estimate `gap`.

    For a test that failed, `data_needed` is how many times as much data would likely have passed;
    None where no amount would.
    """

    certified: bool
    upper_bound: float
    gap: float
    piece: int
    worst_mix: np.ndarray
    data_needed: float | None


def check_tolerances(epsilon: float, delta: float) -> None:
    if not 0 < epsilon < 1:
        raise InputError(f"ε is {epsilon:g}, but gaps run from 0 to 1. Five points is 0.05.")
    if not 1e-6 <= delta < 0.5:
        raise InputError(f"δ is {delta:g}. It is the risk of a false certificate, such as 0.05.")


def limits_at(evidence: Sequence[Evidence], mixes: np.ndarray, delta: float) -> Limits:
    return joined([each.limits(mixes, normal_quantile(delta)) for each in evidence])


def safety_test(
    evidence: Sequence[Evidence], gap: Gap, box: MixBox, epsilon: float, delta: float
) -> Outcome:
    """Certify only if the gap's upper bound is within ε at the worst mix in the box."""
    worst = box.worst(lambda mixes: gap.upper_bound(limits_at(evidence, mixes, delta)))
    limits = limits_at(evidence, worst[None], delta)
    bounds = gap.upper_bound(limits)[0]
    piece, certified = int(bounds.argmax()), bool(bounds.max() <= epsilon)

    def would_pass(factor: float) -> bool:
        larger = [each.scaled(factor) for each in evidence]
        return bool(gap.upper_bound(limits_at(larger, worst[None], delta)).max() <= epsilon)

    factors = np.geomspace(1.1, _MOST_DATA, 50).tolist()
    hopeful = not certified and would_pass(_MOST_DATA)
    needed = math.ceil(10 * next(filter(would_pass, factors))) / 10 if hopeful else None
    estimate = float(gap.estimate(limits)[0, piece])
    return Outcome(certified, float(bounds[piece]), estimate, piece, worst, needed)
