"""How much a score rests on, as a number of independent trials."""

import numpy as np

from spatialfair_core.arrays import ratio
from spatialfair_core.metrics.counts import PREDICTED, SQUARED, TRUE, is_weighted, pixels_by_class
from spatialfair_core.metrics.fairness import MIN_PARTITION_PIXELS
from spatialfair_core.metrics.scores import Score


def effective_trials(
    score: Score, counts: np.ndarray, clump: np.ndarray | None = None
) -> np.ndarray:
    """For (..., 3, classes) counts: the n for which the score varies about as a share of n does.

    Uneven weights lower it by Kish's rule. Where pixels of a total weight of `clump` go right or
    wrong together, that many make one trial, and any number of them at least one.
    """

    def independent(trials: np.ndarray) -> np.ndarray:
        return trials if clump is None else np.maximum(trials, trials > 0)

    weight = typical_weight(counts) if clump is None else clump
    if score.kind != "macro":
        return independent(score.errors(counts)[1] / weight)
    # Each class counts equally, so the one with the fewest pixels sets the precision.
    trials = independent((counts[..., TRUE, :] + counts[..., PREDICTED, :]) / weight[..., None])
    present = trials > 0
    return ratio(present.sum(-1) ** 2, ratio(present, trials).sum(-1))


def typical_weight(counts: np.ndarray) -> np.ndarray:
    """Σw² / Σw, and 1 where there are no weights or no pixels."""
    if not is_weighted(counts):
        return np.ones(counts.shape[:-2], counts.dtype)
    weight = ratio(counts[..., SQUARED, :].sum(-1), counts[..., TRUE, :].sum(-1))
    return np.where(weight > 0, weight, 1)


def without_scarce_classes(score: Score, counts: np.ndarray) -> np.ndarray:
    """The score, with macro F1 taken only over classes that could be scored on their own.

    One wrong pixel of a class that is otherwise absent can halve macro F1. It is NaN where no
    class is left.
    """
    if score.kind != "macro":
        return score(counts)
    ample = pixels_by_class(counts) >= MIN_PARTITION_PIXELS
    return np.where(ample.any(axis=-1), score(counts * ample[..., None, :]), np.nan)
