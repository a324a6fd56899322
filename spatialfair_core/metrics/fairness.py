"""How evenly a map serves the partitions of several partitionings, from their totals."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from spatialfair_core.arrays import Array, ratio
from spatialfair_core.geometry.atoms import WHOLE
from spatialfair_core.geometry.partitioning import Partitioning
from spatialfair_core.metrics.metric import MIN_SUPPORT, Metric


@dataclass(frozen=True, eq=False)
class Fairness:
    """The fairness measures for one set of labelled pixels, on arrays or tensors.

    Totals are (..., partitions, layers, columns), stacked as atoms stack them. `membership` is a
    0/1 matrix of partitionings by partitions, and `weights` is 1/K for each of a partitioning's K
    eligible partitions and 0 for those left out. Both are fixed by `fit`, so every model is
    measured alike. `blur` rounds off each partition's |gap| over that width, for gradients.
    """

    score: Metric
    membership: Array
    weights: Array
    blur: Array | None = None

    @classmethod
    def fit(
        cls,
        score: Metric,
        partitionings: Sequence[Partitioning],
        totals: np.ndarray,
        min_pixels: int = MIN_SUPPORT,
    ) -> Self:
        sizes = [len(each.partition_names) for each in partitionings]
        membership = np.repeat(np.eye(len(sizes), len(sizes) + 1), [*sizes, 1], axis=1)
        eligible = score.eligible(totals, min_pixels) & membership.any(axis=0)
        return cls(score, membership, ratio(eligible, (membership @ eligible) @ membership))

    def converted(self, convert: Callable[[np.ndarray], Array]) -> Self:
        blur = None if self.blur is None else convert(self.blur)
        return replace(
            self, membership=convert(self.membership), weights=convert(self.weights), blur=blur
        )

    def whole(self, totals: Array) -> Array:
        """The score over every pixel."""
        return self.score(totals[..., WHOLE, :, :])

    def overall(self, totals: Array) -> Array:
        """For each partitioning, the score over all the ground that it covers."""
        summed = self.membership @ totals.reshape(*totals.shape[:-2], -1)
        return self.score(summed.reshape(*summed.shape[:-1], *totals.shape[-2:]))

    def gaps(self, totals: Array, overall: Array | None = None) -> Array:
        """Each partition's score minus `overall`, by default the same model's."""
        overall = self.overall(totals) if overall is None else overall
        return self.score(totals) - overall @ self.membership

    def m_fair(self, totals: Array) -> Array:
        """For each partitioning, the mean of |partition's score − overall score|. 0 is fair."""
        return self.average(self._size(self.gaps(totals)))

    def shortfall(self, totals: Array, base_overall: Array) -> Array:
        """For each partitioning, how much worse than the base's overall score a partition is.

        It is a mean, in which partitions that are no worse count as 0.
        """
        gaps = self.score.unit.sign * self.gaps(totals, base_overall)
        return self.average((self._size(gaps) - gaps) / 2)

    def average(self, by_partition: Array) -> Array:
        """For each partitioning, the mean over its eligible partitions."""
        return (by_partition * self.weights) @ self.membership.T

    def combined(self, by_partitioning: Array) -> Array:
        """The mean over partitionings that have an eligible partition: m_fair to M_fair."""
        return ratio(by_partitioning.sum(-1), self.scorable.sum())

    @property
    def scorable(self) -> Array:
        return self.membership @ self.weights > 0

    def _size(self, gaps: Array) -> Array:
        return abs(gaps) if self.blur is None else (gaps**2 + self.blur**2) ** 0.5
