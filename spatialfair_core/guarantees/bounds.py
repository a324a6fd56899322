"""Confidence limits on rates, under any mix of strata.

The formulas work on NumPy arrays, to test, and on tensors, to train against the expected test.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from statistics import NormalDist
from typing import Self

import numpy as np

from spatialfair_core.arrays import Array, ratio


@dataclass(frozen=True, eq=False)
class Limits:
    """(mixes, rates) estimates of rates, each with its one-sided confidence limits."""

    estimate: Array
    low: Array
    high: Array


@dataclass(frozen=True, eq=False)
class Evidence:
    """A sample of independent units, such as rows, pixels or blocks, for each of several rates.

    events, trials: (rates or 1, kinds, strata), what one unit of each kind holds.
    copies: (rates, kinds), how many units of each kind were sampled.
    possible: (rates or 1, any, strata), the trials of every unit that could have been sampled.
    sizes: (strata,), the strata's present sizes.
    population: (rates, strata), the trials of all units together, where they are known.
    """

    events: np.ndarray
    trials: np.ndarray
    copies: Array
    possible: np.ndarray
    sizes: np.ndarray
    population: np.ndarray | None = None

    @classmethod
    def of_single_trials(
        cls, copies: Array, sizes: np.ndarray, population: np.ndarray | None = None
    ) -> Self:
        """`copies` is (rates, 2, strata): trials without the event, and with it."""
        unit = np.eye(len(sizes))
        possible = unit[None] if population is None else unit * (population > 0)[..., None]
        kinds = np.vstack([0 * unit, unit])[None], np.vstack([unit, unit])[None]
        return cls(*kinds, copies.reshape(len(copies), -1), possible, sizes, population)

    def scaled(self, factor: float) -> Self:
        """What a sample `factor` times as large would be expected to hold."""
        return replace(self, copies=self.copies * factor)

    @cached_property
    def sampled(self) -> np.ndarray:
        """(rates, strata) trials in the sample."""
        return (self.copies[:, None, :] @ self.trials)[:, 0]

    @property
    def unsampled(self) -> np.ndarray:
        """(rates, strata) trials of the population, in strata of which the sample has none."""
        return (0 if self.population is None else self.population) * (self.sampled == 0)

    def limits(self, mixes: np.ndarray, z: float) -> Limits:
        """Each rate is a weighted share, normalised within its own group.

        To its normal limit is added the weight of (z² + 2)/3 unseen units (1.5 at least), as heavy
        as any could be, that all go the wrong way. That covers thin strata and rates near 0 or 1:
        with equal weights and δ ≤ 0.05, they are at least as wide as Clopper and Pearson's limits.
        A stratum that is known to be there, but was not sampled at all, goes wholly the wrong way.

        Margins will be added in quadrature, which holds only if none is cut short near 0 or 1. So a
        limit may lie beyond those, and is never inside the plain, continuity-corrected one.
        """
        weights = ratio(mixes, self.sizes).T
        heaviest = like(self.copies, (self.possible @ weights).max(axis=1).T)
        events, trials = (like(self.copies, each @ weights) for each in (self.events, self.trials))

        def total(by_kind: Array) -> Array:
            return (self.copies[:, None, :] @ by_kind)[:, 0].T

        hits, size = total(events), total(trials)
        squares = total(events**2), total(events * trials), total(trials**2)
        unseen = max(1.5, (z**2 + 2) / 3)
        estimate = ratio(hits, size)

        def margin(outcome: int, added: float) -> Array:
            """Towards `outcome`, after adding this many of the heaviest units with that outcome."""
            padded = size + added * heaviest
            rate = ratio(hits + outcome * added * heaviest, padded)
            seen = squares[0] - 2 * rate * squares[1] + rate**2 * squares[2]
            variance = ratio(seen + added * (heaviest * (outcome - rate)) ** 2, padded**2)
            return (2 * outcome - 1) * (rate - estimate) + z * variance.clip(min=1e-18) ** 0.5

        plain = margin(1, 0) + ratio(heaviest, 2 * size)
        below, above = (margin(outcome, unseen).clip(min=plain) for outcome in (0, 1))
        known = size > 0
        low, high = (estimate - below) * known, (estimate + above) * known + ~known
        if self.population is not None:
            share = ratio(self.unsampled @ weights, self.population @ weights).T
            low, high = low * (1 - share), high * (1 - share) + share
        return Limits(estimate, low, high)


def normal_quantile(delta: float) -> float:
    return -NormalDist().inv_cdf(delta)


def like(example: Array, values: np.ndarray) -> Array:
    """`values` as a tensor, if `example` is one."""
    if isinstance(example, np.ndarray):
        return values
    import torch  # here, since a safety test needs none

    return torch.from_numpy(values)
