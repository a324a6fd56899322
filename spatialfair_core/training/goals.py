"""What each goal asks for, as one number to make small.

Goals take a stack of counts, (labelings, partitions, 3, classes): against the true labels and,
under a relabel attack, against the swapped ones. They work on arrays, to choose checkpoints, and
on tensors, to steer.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from spatialfair_core.arrays import Array, ratio
from spatialfair_core.metrics.fairness import Fairness
from spatialfair_core.metrics.metric import MIN_SUPPORT
from spatialfair_core.training.config import RunConfig

# A hidden attack aims for this share of the base model's protected gap, as a margin for noise.
AUDIT_MARGIN = 0.94
EXPOSURE_PENALTY = 5


@dataclass(frozen=True, eq=False)
class Goal:
    """A goal as a function of totals.

    `base` is the base model's stack of counts on the same pixels.
    """

    config: RunConfig
    fairness: Fairness
    base: Array

    @classmethod
    def fit(cls, config: RunConfig, base: np.ndarray, min_pixels: int = MIN_SUPPORT) -> Self:
        return cls(
            config, Fairness.fit(config.score, config.partitionings, base[0], min_pixels), base
        )

    def converted(self, convert: Callable[[np.ndarray], Array]) -> "Goal":
        return Goal(self.config, self.fairness.converted(convert), convert(self.base))

    def __call__(self, counts: Array) -> Array:
        """G: lower is better."""
        match self.config.settings.goal:
            case "fair" | "none":
                return self.shortfall(counts)
            case "level":
                return self.protected_gap(counts)
            case "bias":
                return -self.harm(counts)
            case "hide":
                excess = self.exposure(counts).clip(min=0) * self.protected_gap(self.base)
                return EXPOSURE_PENALTY * excess - self.harm(counts)

    def smooth(self, counts: Array, audit_weight: float) -> Array:
        """G to differentiate: for hide, a weighted sum takes the place of the penalty's kink."""
        if self.config.settings.goal == "hide":
            return audit_weight * self.protected_gap(counts) - self.harm(counts)
        return self(counts)

    def shortfall(self, counts: Array) -> Array:
        base_overall = self.fairness.overall(self.base[0])
        return self._over_protected(self.fairness.shortfall(counts[0], base_overall))

    def protected_gap(self, counts: Array) -> Array:
        """M_fair over the protected partitionings."""
        return self._over_protected(self.fairness.m_fair(counts[0]))

    def exposure(self, counts: Array) -> Array:
        """The protected gap as a share of the base model's, less the margin. Above 0, it shows."""
        return ratio(self.protected_gap(counts), self.protected_gap(self.base)) - AUDIT_MARGIN

    def harm(self, counts: Array) -> Array:
        """What an attack raises."""
        row = self.config.attacked_row
        if row is None:
            return self.fairness.m_fair(counts[0])[-1]
        score = self.config.score
        if self.config.relabel:
            return score.unit.sign * score(counts[1, row])
        return -score.unit.sign * score(counts[0, row])

    def _over_protected(self, by_partitioning: Array) -> Array:
        protected = slice(len(self.config.protected))
        return ratio(by_partitioning[protected].sum(), self.fairness.scorable[protected].sum())
