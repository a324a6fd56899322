"""The scores, computed slowly and obviously with scikit-learn."""

import numpy as np
from sklearn import metrics


def score(truth, predicted, kind="f1"):
    if kind == "accuracy":
        return metrics.accuracy_score(truth, predicted)
    if kind.startswith("class:"):
        wanted = int(kind.removeprefix("class:"))
        if wanted not in truth:
            return None
        return metrics.f1_score(truth == wanted, predicted == wanted)
    average = {"f1": "weighted", "macro": "macro"}[kind]
    return metrics.f1_score(truth, predicted, average=average, zero_division=0)


def grid_zones(shape, m, n):
    rows, cols = np.indices(shape)
    return rows * m // shape[0] * n + cols * n // shape[1]


def partition_scores(truth, predicted, zones, kind="f1"):
    """By zone number, for flat arrays. Zones below 0 are outside, and small ones are left out."""
    counted = truth == int(kind.removeprefix("class:")) if kind.startswith("class:") else True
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
        f1 = 2 * hits / (true + predicted)
        if kind.startswith("class:"):
            return f1[int(kind.removeprefix("class:"))]
        if kind == "macro":
            return np.nansum(f1) / np.count_nonzero(true + predicted)
        return (hits.sum() if kind == "accuracy" else np.nansum(f1 * true)) / true.sum()
