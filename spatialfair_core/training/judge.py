"""The one checkpoint rule, for every method: the best goal among models within α."""

from dataclasses import dataclass

import numpy as np

from spatialfair_core.data.sampling_units import SamplingUnits
from spatialfair_core.training.goals import Goal
from spatialfair_core.training.task import PixelSet, Standing

MARGIN_ERRORS, GAIN_ERRORS = 1.5, 2.0
_JACKKNIFE_GROUPS = 40


@dataclass(frozen=True)
class Verdict:
    """A checkpoint's goal, and whether it may be kept at all."""

    goal: float
    standing: Standing
    admissible: bool

    @property
    def within_alpha(self) -> bool:
        return self.standing.slack >= 0

    def beats(self, other: "Verdict") -> bool:
        ranks = [(each.goal, -each.standing.slack) for each in (self, other)]
        return self.admissible and ranks[0] < ranks[1]


class Judge:
    """The checkpoint rule. Measures predictions on validation pixels against the base model's.

    The loss of overall score is an estimate, so α is narrowed by MARGIN_ERRORS of its standard
    error. That error comes from a jackknife over the units that the split sampled. A regional
    repair need not trade, so it must raise the overall score by more than GAIN_ERRORS of them.
    """

    def __init__(
        self,
        pixels: PixelSet,
        base_predicted: np.ndarray,
        units: SamplingUnits,
        rng: np.random.Generator,
    ) -> None:
        self._pixels, config = pixels, pixels.config
        base = pixels.count(base_predicted)
        self._goal = Goal.fit(config, base)
        self._groups = units.deal(pixels.labels, _JACKKNIFE_GROUPS, rng)
        self._n_groups = int(self._groups.max()) + 1
        self._base_scores = self._scores_without_each_group(base_predicted)

    def __call__(self, predicted: np.ndarray, counts: np.ndarray) -> Verdict:
        goal = self._goal
        change = goal.fairness.whole(counts[0]) - goal.fairness.whole(goal.base[0])
        loss = -goal.config.score.unit.sign * change
        losses = self._base_scores - self._scores_without_each_group(predicted)
        standard_error = np.sqrt((self._n_groups - 1) * losses.var())
        settings = goal.config.settings
        slack = settings.alpha - loss - MARGIN_ERRORS * standard_error
        admissible = -loss > GAIN_ERRORS * standard_error if settings.repairs else slack >= 0
        standing = Standing(float(slack), float(goal.exposure(counts)))
        return Verdict(float(goal(counts)), standing, bool(admissible))

    def _scores_without_each_group(self, predicted: np.ndarray) -> np.ndarray:
        score, batch = self._pixels.config.score, self._pixels.labels.predicting(predicted)
        by_group = score.tally(batch, self._groups, self._n_groups)
        return score(by_group.sum(axis=0) - by_group)
