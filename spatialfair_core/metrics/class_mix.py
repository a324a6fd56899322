"""The part of a gap that comes from which classes a partition holds."""

import numpy as np

from spatialfair_core.arrays import ratio
from spatialfair_core.metrics.counts import PREDICTED, TRUE
from spatialfair_core.metrics.scores import Score


def evenly_wrong(confusion: np.ndarray) -> np.ndarray:
    """The confusion matrix with the same mistakes, if each class were wrong equally often."""
    true, mistakes = confusion.sum(axis=1), confusion * (1 - np.eye(len(confusion)))
    wrong = true * ratio(mistakes.sum(), true.sum())
    rates = ratio(mistakes, mistakes.sum(axis=1, keepdims=True))
    return wrong[:, None] * rates + np.diag(true - wrong * rates.sum(axis=1))


def score_of_class_mix(score: Score, confusion: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The score that (..., 3, classes) counts would have, if each true class fared as it does in
    `confusion`, the whole map's matrix of true by predicted classes.
    """
    true = counts[..., TRUE, :]
    rates = ratio(confusion, confusion.sum(axis=1, keepdims=True)).astype(true.dtype)
    predicted = true @ rates
    if score.kind == "macro":  # or every class would count as present, by a fraction of a pixel
        predicted *= true + counts[..., PREDICTED, :] > 0
    return score(np.stack([true * rates.diagonal(), true, predicted], axis=-2))
