"""The safety test: an upper confidence bound on a gap between rates, under any mix of strata.

The formulas work on NumPy arrays, to test, and on tensors, to train against the expected test.

A model is certified only if every piece of the gap passes, at every mix that is allowed. A model
that is truly unfair has some one piece and mix that is too high, and that alone passes with
probability δ at most. So no correction is needed for the number of groups or of mixes.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import Self

import numpy as np

from spatialfair_core.audit.scores import Array, ratio

Convert = Callable[[np.ndarray], Array]


@dataclass(frozen=True, eq=False)
class Limits:
    """(mixes, rates) estimates, each with its one-sided confidence limits."""

    estimate: Array
    low: Array
    high: Array


@dataclass(frozen=True, eq=False)
class Evidence:
    """Independent sampling units for several rates: rows, pixels or blocks.

    Each rate has `copies`, (rates, kinds), of each kind of unit. `events` and `trials`, (rates or
    1, kinds, strata), say what one such unit holds. `possible` marks the kinds that could occur,
    seen or not, and `sizes` are the strata's present sizes.
    """

    events: np.ndarray
    trials: np.ndarray
    copies: Array
    possible: np.ndarray
    sizes: np.ndarray

    @classmethod
    def of_single_trials(
        cls, copies: Array, sizes: np.ndarray, possible: np.ndarray | None = None
    ) -> Self:
        """`copies` is (rates, 2, strata): trials without the event, and with it."""
        unit = np.eye(len(sizes))
        allowed = np.ones((1, 2 * len(sizes))) if possible is None else np.tile(possible, 2)
        kinds = np.vstack([0 * unit, unit])[None], np.vstack([unit, unit])[None]
        return cls(*kinds, copies.reshape(len(copies), -1), allowed, sizes)

    def scaled(self, factor: float) -> Self:
        """What a sample `factor` times as large would be expected to hold."""
        return replace(self, copies=self.copies * factor)

    def limits(self, mixes: np.ndarray, z: float, convert: Convert = np.asarray) -> Limits:
        """Each rate is a weighted share, normalised within its own group.

        To its normal limit is added the weight of (z² + 2)/3 unseen units (1.5 at least), as heavy
        as any could be, that all go the wrong way. That covers thin strata and rates near 0 or 1:
        with equal weights and δ ≤ 0.05, they are at least as wide as Clopper and Pearson's limits.
        """
        weights = ratio(mixes, self.sizes).T
        plain_trials = self.trials @ weights
        heaviest = convert((plain_trials * self.possible[..., None]).max(axis=1).T)
        events, trials = convert(self.events @ weights), convert(plain_trials)

        def total(by_kind: Array) -> Array:
            return (self.copies[:, None, :] @ by_kind)[:, 0].T

        hits, size = total(events), total(trials)
        squares = total(events**2), total(events * trials), total(trials**2)
        unseen = max(1.5, (z**2 + 2) / 3)

        def limit(outcome: int) -> Array:
            padded = size + unseen * heaviest
            rate = ratio(hits + outcome * unseen * heaviest, padded)
            seen = squares[0] - 2 * rate * squares[1] + rate**2 * squares[2]
            variance = ratio(seen + unseen * (heaviest * (outcome - rate)) ** 2, padded**2)
            return (rate + (2 * outcome - 1) * z * variance.clip(min=1e-18) ** 0.5).clip(0, 1)

        known = size > 0
        return Limits(ratio(hits, size), limit(0) * known, limit(1) * known + ~known)


@dataclass(frozen=True, eq=False)
class Gap:
    """A gap is the largest of its pieces. Piece i is `formula` of the rates at `slots[i]`.

    `units` gives each slot's group: slots of one group share rows, so their errors may add up.
    """

    formula: Callable[[list[Array]], Array]
    slots: np.ndarray
    units: tuple[int, ...] = (0, 1)

    def estimate(self, limits: Limits) -> Array:
        """(mixes, pieces) point estimates."""
        return self.formula([limits.estimate[:, slot] for slot in self.slots.T])

    def upper_bound(self, limits: Limits) -> Array:
        """Each rate in turn goes to its worse limit, and independent rises add in quadrature."""
        rates = [limits.estimate[:, slot] for slot in self.slots.T]
        centre = self.formula(rates)
        rises: dict[int, Array] = {}
        for at, (slot, unit) in enumerate(zip(self.slots.T, self.units, strict=True)):
            down, up = (
                (self.formula([*rates[:at], end[:, slot], *rates[at + 1 :]]) - centre).clip(min=0)
                for end in (limits.low, limits.high)
            )
            rises[unit] = rises.get(unit, 0) + (down + up + abs(down - up)) / 2  # the larger
        return centre + (sum(rise**2 for rise in rises.values()) + 1e-18) ** 0.5


def normal_quantile(delta: float) -> float:
    return NormalDist().inv_cdf(1 - delta)


def joined(parts: Sequence[Limits]) -> Limits:
    return Limits(
        *(np.hstack(each) for each in zip(*(vars(p).values() for p in parts), strict=True))
    )
