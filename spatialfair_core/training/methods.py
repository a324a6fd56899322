"""The training methods by name. To add one, write a `Method` and list it here and in choices."""

from functools import partial

from spatialfair_core.choices import MethodName
from spatialfair_core.training import baselines
from spatialfair_core.training.paper import train_as_in_the_paper
from spatialfair_core.training.regional import train_regionally
from spatialfair_core.training.steering import steer
from spatialfair_core.training.task import Method

METHODS: dict[MethodName, Method] = {
    "regional": train_regionally,
    "steer": steer,
    "paper": train_as_in_the_paper,
    "reg": baselines.train_with_regulariser,
    "adl": baselines.train_with_adversary,
    "uniform": baselines.train_uniformly,
    "score": partial(steer, with_goal=False),
}
