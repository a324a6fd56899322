"""The scores, computed slowly and obviously with scikit-learn."""

import numpy as np
from sklearn import metrics

OF_ONE_CLASS = {
    "class": metrics.f1_score,
    "iou": metrics.jaccard_score,
    "users": metrics.precision_score,
    "producers": metrics.recall_score,
}


def score(truth, predicted, kind="f1"):
    if kind in ("accuracy", "mae"):
        measure = metrics.accuracy_score if kind == "accuracy" else metrics.mean_absolute_error
        return measure(truth, predicted)
    word, _, name = kind.partition(":")
    if name:
        if not about(truth, predicted, kind).any():
            return None
        return OF_ONE_CLASS[word](truth == int(name), predicted == int(name), zero_division=0)
    measure = metrics.jaccard_score if kind == "iou" else metrics.f1_score
    average = "weighted" if kind == "f1" else "macro"
    return measure(truth, predicted, average=average, zero_division=0)


def about(truth, predicted, kind):
    """The pixels of which a partition needs 30."""
    word, _, name = kind.partition(":")
    return (predicted if word == "users" else truth) == int(name) if name else True


def grid_zones(shape, m, n):
    rows, cols = np.indices(shape)
    return rows * m // shape[0] * n + cols * n // shape[1]


def partition_scores(truth, predicted, zones, kind="f1"):
    """By zone number, for flat arrays. Zones below 0 are outside, and small ones are left out."""
    counted = about(truth, predicted, kind)
    found = {
        zone: score(truth[zones == zone], predicted[zones == zone], kind)
        for zone in np.unique(zones[zones >= 0]).tolist()
        if (counted & (zones == zone)).sum() >= 30
    }
    return {zone: value for zone, value in found.items() if value is not None}


def m_fair(truth, predicted, zones, kind="f1"):
    overall = score(truth[zones >= 0], predicted[zones >= 0], kind)
    scores = partition_scores(truth, predicted, zones, kind).values()
    return np.mean([abs(value - overall) for value in scores])


def shortfall(truth, predicted, base, zones, kind="f1"):
    overall = score(truth[zones >= 0], base[zones >= 0], kind)
    scores = partition_scores(truth, predicted, zones, kind).values()
    return np.mean([max(0, overall - value) for value in scores])


def score_of_confusion(confusion, kind="f1"):
    """From a matrix of true by predicted classes. NaN where the score is not defined."""
    hits, true, predicted = confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0)
    with np.errstate(invalid="ignore"):
        f1, iou = 2 * hits / (true + predicted), hits / (true + predicted - hits)
        word, _, name = kind.partition(":")
        if name:
            ratios = {"class": f1, "iou": iou, "users": hits / predicted, "producers": hits / true}
            return ratios[word][int(name)]
        if kind in ("macro", "iou"):
            return np.nansum(iou if kind == "iou" else f1) / np.count_nonzero(true + predicted)
        return (hits.sum() if kind == "accuracy" else np.nansum(f1 * true)) / true.sum()
