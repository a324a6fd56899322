"""How evenly a map serves the partitions of several partitionings, from their counts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from spatialfair_core.arrays import Array, ratio
from spatialfair_core.geometry.atoms import WHOLE
from spatialfair_core.geometry.partitioning import Partitioning
from spatialfair_core.metrics.scores import Score

MIN_PARTITION_PIXELS = 30


@dataclass(frozen=True, eq=False)
class Yardstick:
    """The fairness measures for one set of labelled pixels, on arrays or tensors.

    Counts are (..., partitions, 3, classes), stacked as atoms stack them. `holds` is a 0/1 matrix
    of partitionings by partitions, and `weights` is 1/K for each of a partitioning's K eligible
    partitions and 0 for those left out. Both depend on the labels alone, so every model is
    measured alike. `blur` rounds off each partition's |gap| over that width, for gradients.
    """

    score: Score
    holds: Array
    weights: Array
    blur: Array | None = None

    @classmethod
    def fit(
        cls,
        score: Score,
        partitionings: Sequence[Partitioning],
        counts: np.ndarray,
        min_pixels: int = MIN_PARTITION_PIXELS,
    ) -> Self:
        sizes = [len(each.partition_names) for each in partitionings]
        holds = np.repeat(np.eye(len(sizes), len(sizes) + 1), [*sizes, 1], axis=1)
        eligible = is_eligible(score, counts, min_pixels) & holds.any(axis=0)
        return cls(score, holds, ratio(eligible, (holds @ eligible) @ holds))

    def converted(self, convert: Callable[[np.ndarray], Array]) -> Self:
        blur = None if self.blur is None else convert(self.blur)
        return replace(self, holds=convert(self.holds), weights=convert(self.weights), blur=blur)

    def whole(self, counts: Array) -> Array:
        """The score over every pixel."""
        return self.score(counts[..., WHOLE, :, :])

    def overall(self, counts: Array) -> Array:
        """For each partitioning, the score over all the ground that it covers."""
        summed = self.holds @ counts.reshape(*counts.shape[:-2], -1)
        return self.score(summed.reshape(*summed.shape[:-1], *counts.shape[-2:]))

    def gaps(self, counts: Array, overall: Array | None = None) -> Array:
        """Each partition's score minus `overall`, by default the same model's."""
        overall = self.overall(counts) if overall is None else overall
        return self.score(counts) - overall @ self.holds

    def m_fair(self, counts: Array) -> Array:
        """For each partitioning, the mean of |partition's score − overall score|. 0 is fair."""
        return self.average(self._size(self.gaps(counts)))

    def shortfall(self, counts: Array, base_overall: Array) -> Array:
        """For each partitioning, the mean of max(0, base's overall score − partition's score)."""
        gaps = self.gaps(counts, base_overall)
        return self.average((self._size(gaps) - gaps) / 2)

    def average(self, by_partition: Array) -> Array:
        """For each partitioning, the mean over its eligible partitions."""
        return (by_partition * self.weights) @ self.holds.T

    def combined(self, by_partitioning: Array) -> Array:
        """The mean over partitionings that have an eligible partition: m_fair to M_fair."""
        return ratio(by_partitioning.sum(-1), self.scorable.sum())

    @property
    def scorable(self) -> Array:
        return self.holds @ self.weights > 0

    def _size(self, gaps: Array) -> Array:
        return abs(gaps) if self.blur is None else (gaps**2 + self.blur**2) ** 0.5


def is_eligible(
    score: Score, counts: np.ndarray, min_pixels: float = MIN_PARTITION_PIXELS
) -> np.ndarray:
    """Partitions with enough of the pixels that the score is about."""
    return score.support(counts) >= min_pixels
