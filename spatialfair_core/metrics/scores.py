"""How good a map is, from its counts.

The formulas use only operators that NumPy arrays and torch tensors share, so the scores that are
reported are the ones that the trainer differentiates.
"""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from spatialfair_core.arrays import Array, ratio
from spatialfair_core.data.legend import Legend
from spatialfair_core.errors import InputError
from spatialfair_core.metrics.counts import HITS, PREDICTED, TRUE, pixels_by_class

ScoreKind = Literal["f1", "macro", "accuracy", "class"]

_TITLES: dict[ScoreKind, str] = {"f1": "F1", "macro": "macro F1", "accuracy": "accuracy"}
_RELATIVE_STEP = 1e-4


@dataclass(frozen=True)
class Score:
    """A score from 0 (worst) to 1, of (..., 3, classes) counts.

    With F1ₖ = 2·hitsₖ / (trueₖ + predictedₖ):

    - f1: the mean of F1ₖ, weighted by each class's true pixels;
    - macro: the plain mean of F1ₖ over the classes that are true or predicted somewhere;
    - accuracy: the share of pixels that are right;
    - class: F1ₖ of the class at `position`.
    """

    kind: ScoreKind = "f1"
    title: str = "F1"
    position: int = 0
    class_name: str = ""

    @classmethod
    def parse(cls, text: str, legend: Legend) -> Self:
        """Read `f1`, `macro`, `accuracy` or `class:NAME`, where NAME may be a class's value."""
        word, _, name = text.partition(":")
        word = word.strip().lower()
        if word == "class" and name:
            position = legend.find(name)
            name = legend[position].name
            return cls("class", f"F1 of {name}", position, name)
        for kind, title in _TITLES.items():
            if word == kind and not name:
                return cls(kind, title)
        raise InputError(f"'{text}' is not a score. Use f1, macro, accuracy or class:NAME.")

    def __call__(self, counts: Array) -> Array:
        """The score, or 0 where it is not `defined`, which keeps gradients finite."""
        hits, true, predicted = (counts[..., layer, :] for layer in (HITS, TRUE, PREDICTED))
        if self.kind == "accuracy":
            return ratio(hits.sum(-1), true.sum(-1))
        f1 = ratio(2 * hits, true + predicted)
        if self.kind == "class":
            return f1[..., self.position]
        weights = true if self.kind == "f1" else true + predicted > 0
        return ratio((f1 * weights).sum(-1), weights.sum(-1))

    def errors(self, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How many decisions went wrong, and out of how many: for one class, those about it."""
        if self.kind == "class":
            hits, true, predicted = np.moveaxis(counts[..., :3, self.position], -1, 0)
            return true + predicted - 2 * hits, true + predicted
        true = counts[..., TRUE, :].sum(-1)
        return true - counts[..., HITS, :].sum(-1), true

    def mistakes(self, truth: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        """Which pixels lower this score: for one class, those missed or mistaken for it."""
        if self.kind == "class":
            return (truth == self.position) != (predicted == self.position)
        return truth != predicted

    def support(self, counts: np.ndarray) -> np.ndarray:
        """The pixels that the score is about. They depend on the labels, never on the model."""
        pixels = pixels_by_class(counts)
        return pixels[..., self.position] if self.kind == "class" else pixels.sum(-1)

    def support_in_words(self, noun: str = "pixels") -> str:
        return f"true {noun} of {self.class_name}" if self.kind == "class" else noun

    def defined(self, counts: np.ndarray) -> np.ndarray:
        """Where there is something to score."""
        return self.support(counts) > 0

    def gradient(self, counts: np.ndarray) -> np.ndarray:
        """How the score of (3, classes) counts moves with each count that is not 0."""
        steps = _RELATIVE_STEP * counts[:3].ravel()
        nudges = np.diag(steps).reshape(len(steps), 3, -1)
        rises = self(counts[:3] + nudges) - self(counts[:3] - nudges)
        return ratio(rises, 2 * steps).reshape(3, -1)
