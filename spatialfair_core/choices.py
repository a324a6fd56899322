"""The named options of settings, in a module light enough for `spatialfair --help`."""

from typing import Literal

SplitKind = Literal["auto", "random", "blocks"]
GoalName = Literal["none", "fair", "level", "bias", "hide"]
MethodName = Literal["regional", "steer", "paper", "reg", "adl", "uniform", "score"]
MethodChoice = Literal["auto", MethodName]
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
    "regional": "Regional repair",
    "steer": "Steering",
    "paper": "The published method",
    "reg": "REG (a penalty)",
    "adl": "ADL (an adversary)",
    "uniform": "Just more training",
    "score": "Just the overall score",
}


def compared_methods(*, with_regional: bool) -> list[MethodName]:
    """Those of a comparison by default."""
    place_blind: list[MethodName] = ["steer", "paper", "reg", "adl", "uniform"]
    return ["regional", *place_blind] if with_regional else place_blind
