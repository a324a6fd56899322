"""The training methods by name. To add one, write a `Method` and list it here and in choices."""

from spatialfair_core.choices import MethodName
from spatialfair_core.training.steering import steer
from spatialfair_core.training.task import Method

METHODS: dict[MethodName, Method] = {"steer": steer}
