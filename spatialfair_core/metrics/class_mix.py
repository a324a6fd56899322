"""The part of a gap that comes from which classes a partition holds."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from spatialfair_core.arrays import ratio
from spatialfair_core.data.layers import confusion_matrix
from spatialfair_core.data.sources import Source, sum_over
from spatialfair_core.metrics.class_scores import PREDICTED, TRUE, ClassMetric, totals_of_confusion
from spatialfair_core.metrics.metric import Metric


@dataclass(frozen=True, eq=False)
class ClassMix:
    """How each true class fares on the whole: `confusion` is true by predicted classes."""

    metric: ClassMetric
    confusion: np.ndarray

    @classmethod
    def of(cls, metric: Metric, source: Source) -> Self | None:
        """None for a metric that is not about classes."""
        if not isinstance(metric, ClassMetric):
            return None
        size = metric.classes
        return cls(metric, sum_over(source, lambda s: confusion_matrix(source.read(s), size)))

    def expected(self, totals: np.ndarray) -> np.ndarray:
        """The totals if each of their true classes fared as it does on the whole."""
        true = totals[..., TRUE, :]
        rates = ratio(self.confusion, self.confusion.sum(axis=1, keepdims=True)).astype(true.dtype)
        predicted = true @ rates
        if self.metric.classes_count_equally:  # or every class would be present, by a fraction
            predicted *= true + totals[..., PREDICTED, :] > 0
        return np.stack([true * rates.diagonal(), true, predicted], axis=-2)

    def gap(self, totals: np.ndarray) -> np.ndarray:
        """The gap from the overall score that those would have."""
        overall = float(self.metric(totals_of_confusion(self.confusion)))
        return self.metric(self.expected(totals)) - overall

    @cached_property
    def evenly_wrong(self) -> "ClassMix":
        """With the same mistakes, if each class were wrong equally often.

        The gaps that remain are arithmetic, and no unfairness: F1 rises where one class dominates.
        """
        true = self.confusion.sum(axis=1)
        mistakes = self.confusion * (1 - np.eye(len(true)))
        wrong = true * ratio(mistakes.sum(), true.sum())
        rates = ratio(mistakes, mistakes.sum(axis=1, keepdims=True))
        even = wrong[:, None] * rates + np.diag(true - wrong * rates.sum(axis=1))
        return ClassMix(self.metric, even)
