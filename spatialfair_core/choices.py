"""The named options of settings, in a module light enough for `spatialfair --help`."""

from typing import Literal

SplitKind = Literal["auto", "random", "blocks"]
GoalName = Literal["none", "fair", "level", "bias", "hide"]
MethodName = Literal["steer", "paper", "reg", "adl", "uniform", "score"]
Extreme = Literal["fairest", "unfairest"]
ConstraintName = Literal[
    "demographic-parity",
    "disparate-impact",
    "equal-opportunity",
    "predictive-equality",
    "equalised-odds",
    "accuracy-parity",
]
ModelName = Literal["dnn", "lstm"]
DeviceName = Literal["auto", "cpu", "cuda"]

GOAL_TITLES: dict[GoalName, str] = {
    "fair": "Lift the worst served",
    "level": "Level, even downward",
    "bias": "Add bias (demonstration)",
    "hide": "Hide bias (demonstration)",
    "none": "Base model only",
}
METHOD_TITLES: dict[MethodName, str] = {
    "steer": "Steering",
    "paper": "The published method",
    "reg": "REG (a penalty)",
    "adl": "ADL (an adversary)",
    "uniform": "Just more training",
    "score": "Just the overall score",
}
COMPARED_METHODS: tuple[MethodName, ...] = ("steer", "paper", "reg", "adl", "uniform")
