"""Scores of classes. Their totals count each class's HITS, TRUE and PREDICTED observations.

All run from 0 to 1, and higher is better.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from spatialfair_core.arrays import Array, ratio
from spatialfair_core.data.observations import Observations
from spatialfair_core.metrics.families import Binomial, Family
from spatialfair_core.metrics.metric import (
    MIN_SUPPORT,
    Metric,
    typical_weight,
    unweighted,
    weight_of,
)
from spatialfair_core.metrics.units import POINTS

HITS, TRUE, PREDICTED = range(3)


@dataclass(frozen=True)
class Ratio:
    """A score of one class. `parts` turns its hits, true and predicted into successes and trials.

    A partition needs enough of the layer that the ratio is `about`.
    """

    title: str
    parts: Callable[[Array, Array, Array], tuple[Array, Array]]
    about: int = TRUE

    def of(self, totals: Array) -> tuple[Array, Array]:
        """Each class's successes and trials."""
        return self.parts(*(totals[..., layer, :] for layer in (HITS, TRUE, PREDICTED)))


@dataclass(frozen=True)
class ClassMetric(Metric):
    """A score of a legend with this many `classes`."""

    classes: int
    unit = POINTS
    varies_with_classes = True

    def sums(self, batch: Observations, zones: np.ndarray, n_zones: int) -> np.ndarray:
        weights = None if batch.weights is None else batch.weights.ravel()

        def count(keys: np.ndarray, *shape: int) -> np.ndarray:
            return np.bincount(keys.ravel(), weights, math.prod(shape)).reshape(shape)

        masked, side = self.classes, self.classes + 1  # the last collects the masked pixels
        # NumPy's minimum is vectorised against an array, but not against a number.
        limit = np.full(batch.actual.shape[-1], masked, np.uint8)
        true, predicted = np.minimum(batch.actual, limit), np.minimum(batch.predicted, limit)
        if n_zones * side * side <= max(true.size, 2**16):
            keys = zones * np.int64(side * side)
            keys += true * np.min_scalar_type(side * side).type(side) + predicted
            return totals_of_confusion(count(keys, n_zones, side, side)[:, :-1, :-1])
        outcomes = np.where(predicted == masked, 2, true == predicted)  # wrong, right or masked
        by_truth = count((zones * side + true) * 3 + outcomes, n_zones, side, 3)
        mapped = count(zones * side + np.where(true == masked, true, predicted), n_zones, side)
        layers = [by_truth[..., 1], by_truth[..., :2].sum(2), mapped]
        return np.stack(layers, axis=1)[..., :-1].astype(float)

    def errors(self, totals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        true = weight_of(totals)
        return true - totals[..., HITS, :].sum(-1), true

    def mistakes(self, batch: Observations) -> np.ndarray:
        return batch.actual != batch.predicted

    @property
    def mistakes_key(self) -> str:
        return "are wrong. Pale ones are right, or were not scored"

    def family(self, whole: np.ndarray) -> Family:
        return Binomial()


@dataclass(frozen=True)
class Accuracy(ClassMetric):
    """The share of observations that are right."""

    varies_with_classes = False

    def __call__(self, totals: Array) -> Array:
        return ratio(totals[..., HITS, :].sum(-1), totals[..., TRUE, :].sum(-1))


@dataclass(frozen=True)
class WeightedMean(ClassMetric):
    """The mean of a ratio over the classes, weighted by their true observations."""

    formula: Ratio

    def __call__(self, totals: Array) -> Array:
        true = totals[..., TRUE, :]
        return ratio((ratio(*self.formula.of(totals)) * true).sum(-1), true.sum(-1))


@dataclass(frozen=True)
class MacroMean(ClassMetric):
    """The plain mean of a ratio, over the classes that have any trial."""

    formula: Ratio
    classes_count_equally = True

    def __call__(self, totals: Array) -> Array:
        successes, trials = self.formula.of(totals)
        return ratio(ratio(successes, trials).sum(-1), (trials > 0).sum(-1))

    def trials(self, totals: np.ndarray, clump: np.ndarray | None = None) -> np.ndarray:
        """Each class counts equally, so the one with the fewest trials sets the precision."""
        weight = typical_weight(totals) if clump is None else clump
        trials = self.formula.of(totals)[1] / weight[..., None]
        present = trials > 0
        trials = trials if clump is None else np.maximum(trials, present)
        return ratio(present.sum(-1) ** 2, ratio(present, trials).sum(-1))

    def firm(self, totals: np.ndarray) -> np.ndarray:
        """One wrong pixel of a stray class can halve it. NaN where every class is scarce."""
        ample = unweighted(totals)[..., TRUE, :] >= MIN_SUPPORT
        return np.where(ample.any(axis=-1), self(totals * ample[..., None, :]), np.nan)

    def caveat(self, noun: str) -> str:
        return (
            f"In {self.title}, each class counts equally, so a verdict must also hold without the "
            f"classes that have under {MIN_SUPPORT} true {noun} in the partition."
        )


@dataclass(frozen=True)
class OneClass(ClassMetric):
    """A ratio of the class at `position`."""

    formula: Ratio
    position: int
    class_name: str

    def __call__(self, totals: Array) -> Array:
        return ratio(*self.formula.of(totals))[..., self.position]

    def errors(self, totals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        successes, trials = (each[..., self.position] for each in self.formula.of(totals))
        return trials - successes, trials

    def excess_errors(self, totals: np.ndarray, expected: np.ndarray) -> np.ndarray:
        """Where the class is scarce, most of its trials fail even on a fair map."""
        return self.errors(totals)[0] - self.errors(expected)[0]

    def mistakes(self, batch: Observations) -> np.ndarray:
        true, mapped = ((v == self.position).view(np.int8) for v in (batch.actual, batch.predicted))
        successes, trials = self.formula.parts(true * mapped, true, mapped)
        return trials > successes

    @property
    def mistakes_key(self) -> str:
        return f"are the mistakes that count against {self.title}"

    def support(self, totals: np.ndarray) -> np.ndarray:
        return unweighted(totals)[..., self.formula.about, self.position]

    def support_in_words(self, noun: str = "pixels") -> str:
        return f"{'true' if self.formula.about == TRUE else 'mapped'} {noun} of {self.class_name}"


def totals_of_confusion(confusion: np.ndarray) -> np.ndarray:
    """(..., true classes, predicted classes) to totals."""
    layers = [confusion.diagonal(axis1=-2, axis2=-1), confusion.sum(-1), confusion.sum(-2)]
    return np.stack(layers, axis=-2).astype(float)
