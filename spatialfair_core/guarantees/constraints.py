"""Definitions of fairness between groups, as gaps between their rates."""

import functools
import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from spatialfair_core.arrays import Array
from spatialfair_core.choices import ConstraintName
from spatialfair_core.errors import InputError
from spatialfair_core.guarantees.formulas import formula_gap
from spatialfair_core.guarantees.gaps import Gap, LinearGap, RatioGap
from spatialfair_core.names import tidy

# For each rate, indexed [label, prediction]: 1 is the event, 0 another trial, and -1 not counted.
RATES = {
    "positive": ((0, 1), (0, 1)),
    "true_positive": ((-1, -1), (0, 1)),
    "false_positive": ((0, 1), (-1, -1)),
    "accuracy": ((1, 0), (0, 1)),
}


@dataclass(frozen=True)
class Rates:
    """Each rate by group name, after the shift. Use only arithmetic and `abs` on them."""

    positive: Mapping[str, Array]
    true_positive: Mapping[str, Array]
    false_positive: Mapping[str, Array]
    accuracy: Mapping[str, Array]


@dataclass(frozen=True)
class Constraint:
    """The largest difference in `rates` between any two groups or, if `relative`, 1 − their ratio.

    Its gap is 0 where the groups are treated alike.
    """

    name: str
    meaning: str
    rates: tuple[str, ...]
    relative: bool = False

    def gap(self, groups: Sequence[str]) -> Gap:
        pairs = np.array([*itertools.permutations(range(len(groups)), 2)])
        slots = np.vstack([pairs + len(groups) * at for at in range(len(self.rates))])
        return RatioGap(slots) if self.relative else LinearGap.of_differences(slots)


@dataclass(frozen=True)
class OwnConstraint:
    """Your own gap, such as `lambda r: abs(r.true_positive["A"] - r.true_positive["B"])`."""

    formula: Callable[[Rates], Array]
    name: str = "your own constraint"
    meaning: str = "the gap that you defined stays small"
    rates: tuple[str, ...] = tuple(RATES)

    def gap(self, groups: Sequence[str]) -> Gap:
        def formula(rate: Callable[[int], Array]) -> Array:
            firsts = range(0, len(RATES) * len(groups), len(groups))
            try:
                return self.formula(Rates(*(_ByGroup(groups, rate, first) for first in firsts)))
            except KeyError as error:
                raise InputError(
                    f"There is no group {error}. They are {', '.join(groups)}."
                ) from error

        return formula_gap(formula, [*range(len(groups))] * len(RATES))


@dataclass(frozen=True)
class _ByGroup(Mapping[str, Array]):
    """One rate by group name. It is fetched on demand, which shows what a formula reads."""

    groups: Sequence[str]
    rate: Callable[[int], Array]
    first_slot: int

    def __getitem__(self, group: str) -> Array:
        if (name := tidy(str(group))) not in self.groups:
            raise KeyError(group)
        return self.rate(self.first_slot + self.groups.index(name))

    def __iter__(self) -> Iterator[str]:
        return iter(self.groups)

    def __len__(self) -> int:
        return len(self.groups)


CONSTRAINTS: dict[ConstraintName, Constraint] = {
    "demographic-parity": Constraint(
        "demographic parity", "each group gets a yes about as often", ("positive",)
    ),
    "disparate-impact": Constraint(
        "disparate impact",
        "no group's share of yes falls far below another's, in proportion",
        ("positive",),
        relative=True,
    ),
    "equal-opportunity": Constraint(
        "equal opportunity", "true cases get a yes about as often in each group", ("true_positive",)
    ),
    "predictive-equality": Constraint(
        "predictive equality", "false alarms are about as common in each group", ("false_positive",)
    ),
    "equalised-odds": Constraint(
        "equalised odds",
        "both hits and false alarms are about as common in each group",
        ("true_positive", "false_positive"),
    ),
    "accuracy-parity": Constraint(
        "accuracy parity", "the model is right about as often in each group", ("accuracy",)
    ),
}


def find_constraint(name: str) -> Constraint:
    wanted = name.strip().lower().replace("_", "-").replace(" ", "-").replace("ized", "ised")
    for key, constraint in CONSTRAINTS.items():
        if key == wanted:
            return constraint
    raise InputError(f"There is no constraint '{name}'. Use {', '.join(CONSTRAINTS)}.")


@functools.cache
def rate_selector(rates: tuple[str, ...]) -> np.ndarray:
    """(rates, event or not, label × prediction) indicators."""
    cells = np.array([RATES[name] for name in rates]).reshape(len(rates), 1, 4)
    return (cells == np.array([[0], [1]])).astype(float)
