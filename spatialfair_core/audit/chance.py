"""Observed gaps beside the same gaps in fair worlds: p-values and verdicts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np

from spatialfair_core.arrays import ratio
from spatialfair_core.metrics.families import LEVEL

ALONE, WITH_MIX = range(2)

Verdict = Literal["worse", "better", "unclear"]


@dataclass(frozen=True, eq=False)
class Chance:
    """An average gap, and the same in fair worlds. `testable` is false for a searched plan.

    `simulated` is (2, worlds): by chance ALONE, and WITH_MIX, where evenly spread errors meet the
    real map's mix of classes. A real gap must pass both. For one that was picked out of many,
    `highest` is each world's most extreme gap among them all, on this one's scale.
    """

    observed: float
    simulated: np.ndarray
    testable: bool = True
    highest: np.ndarray | None = None

    @classmethod
    def mean_of(cls, parts: Sequence["Chance"]) -> "Chance":
        if len(parts) == 1:  # it may have been picked out of many
            return parts[0]
        return cls(
            float(np.mean([each.observed for each in parts])),
            np.mean([each.simulated for each in parts], axis=0),
            all(each.testable for each in parts),
        )

    @property
    def standardised(self) -> np.ndarray:
        centred = self.simulated - self.simulated.mean(axis=1, keepdims=True)
        return ratio(centred, centred.std(axis=1, keepdims=True))

    def among(self, highest: np.ndarray) -> Self:
        """As one of many, whose highest `standardised` gap in each world is given."""
        mean, spread = self.simulated.mean(axis=1), self.simulated.std(axis=1)
        return replace(self, highest=mean[:, None] + spread[:, None] * highest)

    @property
    def noise_floor(self) -> float:
        """The gap that chance alone gives, on average."""
        return float(self.simulated[ALONE].mean())

    @property
    def noise_ceiling(self) -> float:
        """The gap that chance alone rarely passes."""
        return float(np.quantile(self._bar[ALONE], 1 - LEVEL, method="higher"))

    @property
    def mix_ceiling(self) -> float:
        """The gap that evenly spread errors rarely pass, on this mix of classes."""
        return float(np.quantile(self._bar[WITH_MIX], 1 - LEVEL, method="higher"))

    @property
    def p_value(self) -> float | None:
        if not self.testable:
            return None
        return max(float(p_values(self.observed, each)) for each in self._bar)

    @property
    def needs_class_mix(self) -> bool:
        """Whether it is more than chance alone, and only the mix of classes accounts for it."""
        return bool(p_values(self.observed, self._bar[ALONE]) <= LEVEL) and not self.is_real

    @property
    def is_real(self) -> bool:
        return (self.p_value or 1) <= LEVEL

    @property
    def verdict(self) -> str:
        if self.p_value is None:
            return "Chosen for its score, so not tested"
        if not self.observed:
            return "No gap"
        if self.is_real:
            return "Real: more than chance"
        if self.needs_class_mix:
            return "Could be chance and the class mix"
        if replace(self, highest=None).is_real:
            return "Could be chance, among so many"
        return "Could be chance"

    @property
    def _bar(self) -> np.ndarray:
        return self.simulated if self.highest is None else self.highest


@dataclass(frozen=True, eq=False)
class GapTests:
    """A two-sided test of each partition's gap, corrected for the number of partitions.

    `statistics` are the gaps in units of their spread by chance, below 0 where worse and NaN
    where not tested, and `extremes` the largest such size in each fair world. No p-value is
    below its entry in `least`, which keeps a verdict from contradicting its interval.
    """

    statistics: np.ndarray
    extremes: np.ndarray
    least: np.ndarray

    @cached_property
    def p_values(self) -> np.ndarray:
        corrected = np.maximum(p_values(np.abs(self.statistics), self.extremes), self.least)
        return np.where(np.isnan(self.statistics), np.nan, corrected)

    @cached_property
    def verdicts(self) -> list[Verdict | None]:
        pairs = zip(self.statistics.tolist(), self.p_values.tolist(), strict=True)
        return [_verdict(statistic, p_value) for statistic, p_value in pairs]


def p_values(observed: float | np.ndarray, simulated: np.ndarray) -> np.ndarray:
    """The share of worlds, the real one included, that reach each observed value."""
    reached = simulated >= np.asarray(observed)[..., None] - 1e-9
    return (1 + reached.sum(axis=-1)) / (1 + len(simulated))


def _verdict(statistic: float, p_value: float) -> Verdict | None:
    if np.isnan(statistic):
        return None
    if p_value > LEVEL:
        return "unclear"
    return "worse" if statistic < 0 else "better"
