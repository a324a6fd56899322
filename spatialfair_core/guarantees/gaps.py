"""Gaps between rates, and confidence bounds on them.

A gap is the largest of its pieces, and a model is certified only if every piece passes at every
mix that is allowed. A model that is truly unfair has some one piece and mix that is too high, and
that alone passes with probability δ at most. So no correction is needed for their number.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from spatialfair_core.arrays import Array
from spatialfair_core.guarantees.bounds import Limits, like, normal_quantile

_TINY = 1e-9


@dataclass(frozen=True, eq=False)
class Gap(ABC):
    """The largest of several functions of rates, its pieces.

    Piece i reads the rates at `slots[i]`. Estimates and bounds are (mixes, pieces).
    """

    slots: np.ndarray

    def quantile(self, delta: float) -> float:
        """The z of the rates' limits, for bounds that fail with probability `delta`."""
        return normal_quantile(delta)

    @property
    def ceiling(self) -> float:
        """A size that no rates can make the gap exceed."""
        return np.inf

    @abstractmethod
    def estimate(self, limits: Limits) -> Array: ...

    @abstractmethod
    def upper_bound(self, limits: Limits) -> Array: ...

    @abstractmethod
    def lower_bound(self, limits: Limits) -> Array: ...


@dataclass(frozen=True, eq=False)
class LinearGap(Gap):
    """A gap whose pieces are linear.

    Each piece is its `constants` entry plus its rates times its row of `coefficients`. `groups`
    gives each term's group. Terms of one group share rows, so their margins add up, and those of
    different groups add in quadrature.
    """

    coefficients: np.ndarray
    constants: np.ndarray
    groups: tuple[int, ...]

    @classmethod
    def of_differences(cls, pairs: np.ndarray) -> "LinearGap":
        return cls(pairs, np.array([[1.0, -1.0]]), np.zeros(1), (0, 1))

    @property
    def ceiling(self) -> float:
        return float((self.constants + self.coefficients.clip(min=0).sum(axis=1)).max())

    def estimate(self, limits: Limits) -> Array:
        terms = zip(self.slots.T, like(limits.estimate, self.coefficients).T, strict=True)
        total = sum(limits.estimate[:, slot] * factor for slot, factor in terms)
        return total + like(total, self.constants)

    def upper_bound(self, limits: Limits) -> Array:
        return self.estimate(limits) + self._margin(limits, self.coefficients)

    def lower_bound(self, limits: Limits) -> Array:
        return self.estimate(limits) - self._margin(limits, -self.coefficients)

    def _margin(self, limits: Limits, coefficients: np.ndarray) -> Array:
        ends = (limits.low - limits.estimate, limits.high - limits.estimate)
        rises: dict[int, Array] = {}
        factors = like(limits.estimate, coefficients).T
        for slot, factor, group in zip(self.slots.T, factors, self.groups, strict=True):
            down, up = (end[:, slot] * factor for end in ends)
            rises[group] = rises.get(group, 0) + down.clip(min=up)
        return (sum(rise**2 for rise in rises.values()) + _TINY**2) ** 0.5


class RatioGap(Gap):
    """A gap in proportion. Each piece is 1 − its second rate over its first."""

    def estimate(self, limits: Limits) -> Array:
        first, second = (limits.estimate[:, slot] + _TINY for slot in self.slots.T)
        return 1 - second / first

    def upper_bound(self, limits: Limits) -> Array:
        first, second = self.slots.T
        return (1 - _lowest_ratio(limits, second, first)).clip(min=self.estimate(limits) + _TINY)

    def lower_bound(self, limits: Limits) -> Array:
        return 1 - 1 / _lowest_ratio(limits, *self.slots.T).clip(min=_TINY)


def _lowest_ratio(limits: Limits, numerators: np.ndarray, denominators: np.ndarray) -> Array:
    """Fieller's limit: the r at which the lower bound on numerator − r × denominator is 0."""
    top, bottom = limits.estimate[:, numerators], limits.estimate[:, denominators]
    constant = (top**2 - (top - limits.low[:, numerators]) ** 2).clip(min=0)
    quadratic = bottom**2 - (limits.high[:, denominators] - bottom) ** 2
    root = ((top * bottom) ** 2 - constant * quadratic).clip(min=_TINY**2) ** 0.5
    return constant / (top * bottom + root)
