"""Every score, by the name that people type. Commands, pages and reports all go by these lists."""

from collections.abc import Callable

import numpy as np

from spatialfair_core.arrays import ratio
from spatialfair_core.data.legend import Legend
from spatialfair_core.errors import InputError
from spatialfair_core.metrics.class_scores import (
    PREDICTED,
    Accuracy,
    ClassMetric,
    MacroMean,
    OneClass,
    Ratio,
    WeightedMean,
)
from spatialfair_core.metrics.error_scores import MeanLoss
from spatialfair_core.metrics.metric import Metric
from spatialfair_core.names import capitalised

F1 = Ratio("F1", lambda hits, true, predicted: (2 * hits, true + predicted))
IOU = Ratio("IoU", lambda hits, true, predicted: (hits, true + predicted - hits))
USERS = Ratio("user's accuracy", lambda hits, true, predicted: (hits, predicted), about=PREDICTED)
PRODUCERS = Ratio("producer's accuracy", lambda hits, true, predicted: (hits, true))

# Each takes the number of classes.
OF_ALL_CLASSES: dict[str, Callable[[int], ClassMetric]] = {
    "f1": lambda classes: WeightedMean("F1", ("F1",), classes, F1),
    "macro": lambda classes: MacroMean("macro F1", ("F1", "Macro F1"), classes, F1),
    "accuracy": lambda classes: Accuracy("accuracy", ("Accuracy",), classes),
    "iou": lambda classes: MacroMean("mean IoU", ("IoU",), classes, IOU),
}
# Each is followed by a class, as in users:Forest.
OF_ONE_CLASS = {"class": F1, "iou": IOU, "users": USERS, "producers": PRODUCERS}
OF_MEASUREMENTS: dict[str, Metric] = {
    "mae": MeanLoss("mean absolute error", ("Mean absolute error",), np.abs),
}


def parse_score(text: str | None, legend: Legend) -> Metric:
    """The score of this name or, for None, the usual one. Measurements have no `legend`."""
    word, _, name = (text or default_score(legend)).partition(":")
    word = word.strip().lower()
    if not len(legend):
        if word in OF_MEASUREMENTS and not name:
            return OF_MEASUREMENTS[word]
        raise InputError(
            f"These rasters look like measurements and not like classes, so '{text}' cannot be "
            f"used. Use {', '.join(OF_MEASUREMENTS)}."
        )
    if word in OF_ONE_CLASS and name:
        formula, position = OF_ONE_CLASS[word], legend.find(name)
        name, terms = legend[position].name, (capitalised(formula.title),)
        return OneClass(f"{formula.title} of {name}", terms, len(legend), formula, position, name)
    if word in OF_ALL_CLASSES and not name:
        return OF_ALL_CLASSES[word](len(legend))
    known = [*OF_ALL_CLASSES, *(f"{each}:NAME" for each in OF_ONE_CLASS)]
    raise InputError(f"'{text}' is not a score of classes. Use {', '.join(known)}.")


def score_names(legend: Legend) -> list[str]:
    """All that `parse_score` takes for this legend, the usual one first."""
    if not len(legend):
        return [*OF_MEASUREMENTS]
    return [*OF_ALL_CLASSES, *(f"{w}:{value}" for w in OF_ONE_CLASS for value in legend.values)]


def default_score(legend: Legend) -> str:
    return score_names(legend)[0]


def needs_measurements(text: str | None) -> bool:
    return (text or "").strip().lower() in OF_MEASUREMENTS


def class_f1(totals: np.ndarray) -> np.ndarray:
    """Each class's F1, from (layers, classes) totals."""
    return ratio(*F1.of(totals))
