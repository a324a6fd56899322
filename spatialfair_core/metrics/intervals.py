"""Intervals and tests for a score from 0 to 1, taken as a share of independent trials."""

import numpy as np
from scipy import special

from spatialfair_core.arrays import ratio

LEVEL = 0.05

_Z = float(special.ndtri(1 - LEVEL / 2))


def wilson_interval(score: np.ndarray, trials: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The 95% interval of a share of that many independent trials."""
    centre = trials * score + _Z**2 / 2
    half = _Z * np.sqrt(trials * (score * (1 - score)).clip(min=0) + _Z**2 / 4)
    low, high = ((centre + side * half) / (trials + _Z**2) for side in (-1, 1))
    return low.clip(0, score), high.clip(score, 1)


def trials_allowing_for(units: np.ndarray, score: np.ndarray) -> np.ndarray:
    """(2, ...) trials whose interval's high end, and low end, allow for some unseen units.

    Any number of `units` may have missed the z² that would have gone wholly the other way.
    """
    unseen = _Z**2 / (units + _Z**2)
    room = np.array([1 - score, score]).clip(min=1e-9)
    end = room * (1 - unseen)
    return _Z**2 * end * (1 - end) / (room * unseen) ** 2


def wilson_p_value(gap: np.ndarray, overall: float, trials: np.ndarray) -> np.ndarray:
    """It is at most LEVEL just where the interval of `overall + gap` leaves out `overall`."""
    return 2 * special.ndtr(-np.abs(gap) * np.sqrt(ratio(trials, overall * (1 - overall))))


def binomial_tail(gap: np.ndarray, overall: float, trials: np.ndarray) -> np.ndarray:
    """The chance of straying as far in the same direction, by Jeffreys's near-exact rule."""
    hits = trials * (overall + gap).clip(0, 1)
    as_high = special.betainc(hits + 0.5, trials - hits + 0.5, overall)
    return np.where(gap < 0, 1 - as_high, as_high)
