"""Feedback from validation pixels that holds steering inside its limits."""

import math

import numpy as np

from spatialfair_core.choices import GoalName
from spatialfair_core.training.task import Standing

# log λ at the start. Lifting the worst rarely costs overall score, while attacks always do.
START = {"fair": -4.0, "level": -2.0}
LOG_RANGE = (-5.0, 4.0)
PROPORTIONAL, INTEGRAL = 0.4, 0.4
AUDIT_START, AUDIT_GAIN = 1.0, 4.0

_POINT = 0.01
_AIM = 0.0005  # just inside α
_LEAST_USEFUL = -2.0


class Multipliers:
    """The Lagrange multipliers of steering.

    `overall` is λ, the weight of the overall score. `audit` is hide's weight of looking fair. λ
    follows a proportional-integral rule on its logarithm, since goals need very different sizes.
    Unless steering `may_trade` the overall score for the goal, the two count about equally.
    """

    def __init__(self, goal: GoalName, *, may_trade: bool = True) -> None:
        self._range = LOG_RANGE if may_trade else (0.0, LOG_RANGE[1])
        self._integral = max(START.get(goal, 0.0), self._range[0])
        self.overall, self.audit = math.exp(self._integral), AUDIT_START

    def update(self, standing: Standing) -> None:
        excess = float(np.clip((_AIM - standing.slack) / _POINT, -1, 3))
        if standing.slack < 0:
            self._integral = max(
                self._integral, _LEAST_USEFUL
            )  # below this, λ has no effect to build on
        self._integral = float(np.clip(self._integral + INTEGRAL * excess, *self._range))
        self.overall = math.exp(self._integral + PROPORTIONAL * excess)
        self.audit = max(
            0.0, self.audit + AUDIT_GAIN * float(np.clip(standing.exposure, -0.3, 0.3))
        )
