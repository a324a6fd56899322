"""Design effects: pixels that lie close together, or in one field, are worth fewer trials."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import ndimage

from spatialfair_core.arrays import ratio
from spatialfair_core.audit.clumping import WIDEST_CLUMP, Clumping, measure_clumping
from spatialfair_core.metrics.metric import Metric, typical_weight


@dataclass(frozen=True, eq=False)
class Crowding:
    """The design effects of a map's tiles.

    For each tile, its weighted `trials`, and the `variances` that it adds to a sum of them. Their
    ratio, over any tiles, is the weight that makes one independent trial there. `clumping` is that
    of the errors, with the weights taken off so that a few heavy pixels cannot hide it.
    `field_size` is the weight of a typical trial's field, and 0 without fields.
    """

    trials: np.ndarray
    variances: np.ndarray
    clumping: Clumping
    field_size: float

    @classmethod
    def measure(
        cls, score: Metric, totals: np.ndarray, present: np.ndarray, fields: np.ndarray | None
    ) -> Self:
        """From the `totals` and, for labels from polygons, the field of each tile."""
        (errors, trials), weight = score.errors(totals), typical_weight(totals)
        plain, rate = trials / weight, ratio((errors / weight).sum(), (trials / weight).sum())
        excess = errors / weight - rate * plain
        clumping = measure_clumping(excess[None], present)
        if fields is not None:
            fields = _pieces(fields, present)
            clumping = _by_field(clumping, fields, plain)

        def near(values: np.ndarray) -> np.ndarray:
            if fields is not None:
                return np.bincount(fields, values)[fields]
            raster, side = np.zeros(present.shape), clumping.reach | 1
            raster[present] = values
            return ndimage.uniform_filter(raster, side, mode="constant")[present] * side**2

        per_trial = score.family(totals.sum(axis=0)).variance(rate)
        shared = ratio(clumping.variance * len(plain), per_trial) - plain.sum()
        correlation = np.clip(ratio(shared, plain @ (near(plain) - 1).clip(min=0)), 0, 1)
        if fields is not None:
            # Large fields that happen to be right would hide it from the variance alone.
            wrong, sizes = np.bincount(fields, errors / weight), np.bincount(fields, plain)
            within = ratio(wrong @ (1 - ratio(wrong, sizes)), (sizes - 1).clip(min=0).sum())
            correlation = max(correlation, 1 - ratio(within, per_trial))
        inflation = weight + correlation * (near(trials) - weight).clip(min=0)
        field_size = 0 if fields is None else float(ratio(trials @ near(trials), trials.sum()))
        return cls(trials, trials * inflation, clumping, field_size)


def _pieces(fields: np.ndarray, present: np.ndarray) -> np.ndarray:
    """Fields numbered from 0. One that is wider than any clump is cut into pieces."""
    side = max(1, round(2 * WIDEST_CLUMP * max(present.shape)))
    _, numbers, sizes = np.unique(fields, return_inverse=True, return_counts=True)
    cells = np.argwhere(present) // side * (sizes > side**2)[numbers, None]
    return np.unique(np.column_stack([fields, cells]), axis=0, return_inverse=True)[1].ravel()


def _by_field(clumping: Clumping, fields: np.ndarray, trials: np.ndarray) -> Clumping:
    """No less than the variance between fields, which is known only as well as they are many."""
    sizes = np.bincount(fields, trials)
    leverage = ratio(sizes, sizes.sum())
    variance = ratio(np.bincount(fields, clumping.residuals[0]) ** 2, 1 - leverage).sum()
    freedom = ratio((sizes**2).sum() ** 2, (sizes**4).sum())
    return replace(
        clumping,
        reach=max(1, clumping.reach),
        variance=max(clumping.variance, variance / len(fields)),
        degrees_of_freedom=max(3, min(clumping.degrees_of_freedom, 3 * freedom)),
    )
