"""Families of distributions: how a mean of independent trials varies, with intervals and tests."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Protocol

import numpy as np
from scipy import special

from spatialfair_core.arrays import ratio

LEVEL = 0.05

_Z = NormalDist().inv_cdf(1 - LEVEL / 2)


class Family(Protocol):
    """A distribution for the mean of independent trials."""

    def variance(self, mean: float) -> float:
        """Of one trial."""

    def interval(self, score: np.ndarray, trials: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The 95% interval of a mean of that many trials."""

    def p_value(self, gap: np.ndarray, overall: float, trials: np.ndarray) -> np.ndarray:
        """It is at most LEVEL just where the interval of `overall + gap` leaves out `overall`."""

    def tail(self, gap: np.ndarray, overall: float, trials: np.ndarray) -> np.ndarray:
        """The chance of straying as far in the same direction, as exactly as may be."""


class Binomial:
    """A share of successes, with Wilson's interval and Jeffreys's tail."""

    def variance(self, mean: float) -> float:
        return mean * (1 - mean)

    def interval(self, score: np.ndarray, trials: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        centre = trials * score + _Z**2 / 2
        half = _Z * np.sqrt(trials * (score * (1 - score)).clip(min=0) + _Z**2 / 4)
        low, high = ((centre + side * half) / (trials + _Z**2) for side in (-1, 1))
        return low.clip(0, score), high.clip(score, 1)

    def p_value(self, gap: np.ndarray, overall: float, trials: np.ndarray) -> np.ndarray:
        return 2 * special.ndtr(-np.abs(gap) * np.sqrt(ratio(trials, self.variance(overall))))

    def tail(self, gap: np.ndarray, overall: float, trials: np.ndarray) -> np.ndarray:
        hits = trials * (overall + gap).clip(0, 1)
        as_high = special.betainc(hits + 0.5, trials - hits + 0.5, overall)
        return np.where(gap < 0, 1 - as_high, as_high)


@dataclass(frozen=True)
class Gamma:
    """A mean of sizes, each with a variance of `dispersion` times the mean's square."""

    dispersion: float

    def variance(self, mean: float) -> float:
        return self.dispersion * mean**2

    def interval(self, score: np.ndarray, trials: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        shape = self._shape(trials)
        low, high = (shape / special.gammaincinv(shape, q) for q in (1 - LEVEL / 2, LEVEL / 2))
        return score * low, score * high

    def p_value(self, gap: np.ndarray, overall: float, trials: np.ndarray) -> np.ndarray:
        return (2 * self.tail(gap, overall, trials)).clip(max=1)

    def tail(self, gap: np.ndarray, overall: float, trials: np.ndarray) -> np.ndarray:
        shape = self._shape(trials)
        as_low = special.gammainc(shape, shape * (1 + ratio(gap, overall)).clip(min=0))
        return np.where(gap < 0, as_low, 1 - as_low)

    def _shape(self, trials: np.ndarray) -> np.ndarray:
        return (trials / self.dispersion).clip(min=0.5)  # any less, and the interval has no end


def trials_allowing_for(units: np.ndarray, score: np.ndarray) -> np.ndarray:
    """(2, ...) trials whose interval's high end, and low end, allow for some unseen units.

    Any number of `units` may have missed the z² that would have gone wholly the other way.
    """
    unseen = _Z**2 / (units + _Z**2)
    room = np.array([1 - score, score]).clip(min=1e-9)
    end = room * (1 - unseen)
    return _Z**2 * end * (1 - end) / (room * unseen) ** 2
