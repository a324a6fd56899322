"""What every score can do: tally observations into totals, and turn totals into a value.

Totals add up, so any partition's are the sum of its atoms'. An array of them has the shape
(..., layers, columns). The first three layers are weighted sums that the metric chooses, of which
WEIGHT is the weights themselves. Only where observations have weights, four more follow: the same
three without weights, and the squared weights.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from spatialfair_core.arrays import Array, ratio
from spatialfair_core.data.observations import Observations
from spatialfair_core.metrics.families import Family
from spatialfair_core.metrics.units import Unit

WEIGHT, SUMS = 1, 3
MIN_SUPPORT = 30  # the observations that a partition needs for a score

_RELATIVE_STEP = 1e-4


@dataclass(frozen=True)
class Metric(ABC):
    """A score. `title` names it in sentences, and `terms` are its rows in the glossary.

    One that `varies_with_classes` differs between mixes of classes even where errors are spread
    evenly. Where `classes_count_equally`, a class matters as soon as it is present at all.
    """

    title: str
    terms: tuple[str, ...]
    unit: ClassVar[Unit]
    varies_with_classes: ClassVar[bool] = False
    classes_count_equally: ClassVar[bool] = False

    @abstractmethod
    def sums(self, batch: Observations, zones: np.ndarray, n_zones: int) -> np.ndarray:
        """The (zones, 3, columns) weighted sums of a batch, whose places lie in `zones`."""

    @abstractmethod
    def __call__(self, totals: Array) -> Array:
        """The score, or 0 where it is not `defined`, which keeps gradients finite.

        It uses only operators that arrays and tensors share: what is reported is what is trained.
        """

    @abstractmethod
    def errors(self, totals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How much went wrong, and in how many weighted trials."""

    @abstractmethod
    def mistakes(self, batch: Observations) -> np.ndarray:
        """Which observations worsen the score, to be drawn as `mistakes_key` says."""

    @property
    @abstractmethod
    def mistakes_key(self) -> str: ...

    @abstractmethod
    def family(self, whole: np.ndarray) -> Family:
        """How the score varies over independent trials, given the totals of the whole."""

    def tally(self, batch: Observations, zones: np.ndarray, n_zones: int) -> np.ndarray:
        """The totals of each zone."""
        weighted = self.sums(batch, zones, n_zones)
        if batch.weights is None:
            return weighted
        plain, squared = (
            self.sums(replace(batch, weights=weights), zones, n_zones)
            for weights in (None, np.square(batch.weights, dtype=float))
        )
        return np.concatenate([weighted, plain, squared[:, [WEIGHT]]], axis=1)

    def support(self, totals: np.ndarray) -> np.ndarray:
        """The number of observations that the score is about."""
        return count_of(totals)

    def support_in_words(self, noun: str = "pixels") -> str:
        return noun

    def defined(self, totals: np.ndarray) -> np.ndarray:
        return self.support(totals) > 0

    def eligible(self, totals: np.ndarray, least: float = MIN_SUPPORT) -> np.ndarray:
        """Where there is enough to score a partition."""
        return self.support(totals) >= least

    def trials(self, totals: np.ndarray, clump: np.ndarray | None = None) -> np.ndarray:
        """The number of independent trials behind the score.

        Uneven weights lower it by Kish's rule. Where observations of a total weight of `clump` go
        right or wrong together, that many make one trial, and any number of them at least one.
        """
        trials = self.errors(totals)[1] / (typical_weight(totals) if clump is None else clump)
        return trials if clump is None else np.maximum(trials, trials > 0)

    def excess_errors(self, totals: np.ndarray, expected: np.ndarray) -> np.ndarray:
        """Each zone's errors less its usual ones. `expected` totals allow for its classes."""
        errors, trials = self.errors(totals)
        return errors - errors.sum() / trials.sum() * trials

    def firm(self, totals: np.ndarray) -> np.ndarray:
        """The score without any part that a few observations could swing. See `caveat`."""
        return self(totals)

    def caveat(self, noun: str) -> str | None:
        """What a reader must know of its verdicts."""
        return None

    def gradient(self, totals: np.ndarray) -> np.ndarray:
        """How the score of (layers, columns) totals moves with each weighted sum that is not 0."""
        steps = _RELATIVE_STEP * totals[:SUMS].ravel()
        nudges = np.diag(steps).reshape(len(steps), SUMS, -1)
        rises = self(totals[:SUMS] + nudges) - self(totals[:SUMS] - nudges)
        return ratio(rises, 2 * steps).reshape(SUMS, -1)


def unweighted(totals: np.ndarray) -> np.ndarray:
    """The three sums, as if every weight were 1."""
    return totals[..., SUMS : 2 * SUMS, :] if totals.shape[-2] > SUMS else totals


def count_of(totals: np.ndarray) -> np.ndarray:
    """The number of observations, whatever their weights."""
    return weight_of(unweighted(totals))


def weight_of(totals: np.ndarray) -> np.ndarray:
    return totals[..., WEIGHT, :].sum(axis=-1)


def typical_weight(totals: np.ndarray) -> np.ndarray:
    """Σw² / Σw, and 1 where there are no weights or no observations."""
    if totals.shape[-2] == SUMS:
        return np.ones(totals.shape[:-2], totals.dtype)
    weight = ratio(totals[..., -1, :].sum(-1), weight_of(totals))
    return np.where(weight > 0, weight, 1)
