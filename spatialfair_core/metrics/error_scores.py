"""Scores of measurements. Their totals sum each observation's loss, weight and squared loss."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from spatialfair_core.arrays import Array, ratio
from spatialfair_core.data.observations import Observations
from spatialfair_core.metrics.families import Family, Gamma
from spatialfair_core.metrics.metric import SUMS, WEIGHT, Metric
from spatialfair_core.metrics.units import ERROR_SIZE

LOSS = 0


@dataclass(frozen=True)
class MeanLoss(Metric):
    """The mean of a `loss` of predicted − actual. It runs from 0 up, and lower is better."""

    loss: Callable[[np.ndarray], np.ndarray]
    unit = ERROR_SIZE
    mistakes_key = "have errors above the average"

    def sums(self, batch: Observations, zones: np.ndarray, n_zones: int) -> np.ndarray:
        losses = self._losses(batch)
        weights = ~np.isnan(losses) * (1.0 if batch.weights is None else batch.weights)
        losses = np.nan_to_num(losses, copy=False).astype(float)
        layers = weights * losses, weights, weights * losses**2
        sums = [np.bincount(zones.ravel(), each.ravel(), n_zones) for each in layers]
        return np.stack(sums, axis=1)[..., None]

    def __call__(self, totals: Array) -> Array:
        return ratio(totals[..., LOSS, 0], totals[..., WEIGHT, 0])

    def errors(self, totals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return totals[..., LOSS, 0], totals[..., WEIGHT, 0]

    def mistakes(self, batch: Observations) -> np.ndarray:
        losses = self._losses(batch)
        return losses > np.nanmean(losses)

    def family(self, whole: np.ndarray) -> Family:
        loss, weight, squared = whole[:SUMS, 0]
        return Gamma(max(ratio(squared * weight, loss**2) - 1, 1e-6))

    def _losses(self, batch: Observations) -> np.ndarray:
        return self.loss(batch.predicted - batch.actual)
