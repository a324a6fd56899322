"""Running the safety test once, and saying what it found."""

import bisect
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from spatialfair_core.errors import InputError
from spatialfair_core.guarantees.bounds import Evidence, Limits
from spatialfair_core.guarantees.gaps import Gap
from spatialfair_core.guarantees.mixes import MixBox

# The bounds are checked by simulation down to here.
SMALLEST_DELTA = 1e-4

_MOST_DATA = 1000


@dataclass(frozen=True)
class Outcome:
    """The result of a safety test.

    At `worst_mix`, `piece` has the highest `upper_bound`, and the estimated gap is `gap`.

    least_known: the slot of the rate in that piece whose limits are widest.
    surely_too_wide: whether the data show the gap to be over ε, and do not merely allow it.
    data_needed: for a test that failed, how many times as much data would have passed with the
        same estimates; None where no amount would.
    """

    certified: bool
    upper_bound: float
    gap: float
    piece: int
    worst_mix: np.ndarray
    least_known: int
    surely_too_wide: bool
    data_needed: float | None


def check_tolerances(epsilon: float, delta: float) -> None:
    if not 0 < epsilon < 1:
        raise InputError(f"ε is {epsilon:g}, but gaps run from 0 to 1. Five points is 0.05.")
    if not SMALLEST_DELTA <= delta < 0.5:
        raise InputError(
            f"δ is {delta:g}. It is the risk of a false certificate, such as 0.05: at least "
            f"{SMALLEST_DELTA:g}, and below 0.5."
        )


def limits_at(evidence: Sequence[Evidence], mixes: np.ndarray, z: float) -> Limits:
    parts = [each.limits(mixes, z) for each in evidence]
    return Limits(*np.concatenate([(each.estimate, each.low, each.high) for each in parts], axis=2))


def safety_test(
    evidence: Sequence[Evidence], gap: Gap, box: MixBox, epsilon: float, delta: float
) -> Outcome:
    """Certify only if the gap's upper bound is within ε at the worst mix in the box."""
    z = gap.quantile(delta)
    worst = box.worst(lambda mixes: gap.upper_bound(limits_at(evidence, mixes, z)))
    limits = limits_at(evidence, worst[None], z)
    bounds = gap.upper_bound(limits)[0]
    piece, bound = int(bounds.argmax()), min(float(bounds.max()), gap.ceiling)
    certified = bound <= epsilon

    def would_pass(factor: float) -> bool:
        larger = [each.scaled(factor) for each in evidence]
        return bool(gap.upper_bound(limits_at(larger, worst[None], z)).max() <= epsilon)

    needed = None
    if not certified and would_pass(_MOST_DATA):
        factors = np.geomspace(1.1, _MOST_DATA, 50).tolist()
        needed = math.ceil(10 * factors[bisect.bisect(factors, False, key=would_pass)]) / 10
    # Any one piece could show that the gap is too wide, so here their number is allowed for.
    for_all_pieces = limits_at(evidence, worst[None], gap.quantile(delta / len(bounds)))
    slots = gap.slots[piece]
    return Outcome(
        certified=certified,
        upper_bound=bound,
        gap=float(gap.estimate(limits).max()),
        piece=piece,
        worst_mix=worst,
        least_known=int(slots[(limits.high - limits.low)[0, slots].argmax()]),
        surely_too_wide=bool(gap.lower_bound(for_all_pieces).max() > epsilon),
        data_needed=needed,
    )
