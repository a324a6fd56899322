"""The four Adult and UFRGS settings, with each table standing in for its population."""

import functools
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

import spatialfair_core as sf
from spatialfair_core.guarantees.adult import ADULT_QUESTION
from spatialfair_core.guarantees.problem import Problem, shifted_accuracy
from spatialfair_core.io.tables import MISSING, Table

ROWS = 60_000
UFRGS_QUESTION = sf.Question(
    label="gpa_at_least_3",
    positive="1",
    group="gender",
    shift="race",
    drop=("gpa",),
    epsilon=0.1,
    mix={"Asian": 0.3, "White": 0.6, "Black": 0.05, "Parda": 0.048, "Indigenous": 0.002},
)
_DENSE_MIXES = 20_000


@dataclass(frozen=True, eq=False)
class Setting:
    population: Problem

    def resample(self, seed: int) -> Table:
        table, rows = self.population.table, np.flatnonzero(self.population.cells != MISSING)
        drawn = np.random.default_rng(seed).choice(rows, ROWS)
        return replace(
            table, columns=tuple(replace(c, codes=c.codes[drawn]) for c in table.columns)
        )

    def truth(self, predicted: np.ndarray) -> tuple[float, float, float]:
        """At the worst of many mixes: the gap in positive rates, accuracy, and a constant's.

        `predicted` is for every row of the population. This does not use the safety test's code.
        """
        box, rows = self.population.box, np.flatnonzero(self.population.cells != MISSING)
        tally, rng = self.population.tally(rows, predicted[rows]), np.random.default_rng(0)
        ends = box.corners(rng.random((2 * _DENSE_MIXES, len(box.names)))).reshape(
            2, _DENSE_MIXES, -1
        )
        mixes = ends[0] + (ends[1] - ends[0]) * rng.uniform(-0.2, 1, (_DENSE_MIXES, 1)).clip(0)
        weights = mixes / tally.sum(axis=(0, 2, 3))
        rates = (weights @ tally[..., 1].sum(axis=2).T) / (weights @ tally.sum(axis=(2, 3)).T)
        worst = np.ptp(rates, axis=1).argmax()
        positives = weights[worst] @ tally[:, :, 1].sum(axis=(0, 2))
        return (
            np.ptp(rates[worst]),
            float(shifted_accuracy(tally, mixes[worst])),
            max(positives, 1 - positives),
        )


@functools.cache
def settings(data: Path | None) -> dict[str, Setting]:
    known = {"Adult": (sf.load_adult(), ADULT_QUESTION, 0.5)}
    if data:
        known["UFRGS"] = sf.read_table(data / "ufrgs/students.csv"), UFRGS_QUESTION, 0.25
    found = {}
    for name, (table, question, doubt) in known.items():
        problem = Problem.pose(table, question)
        lows = zip(problem.box.names, (1 - doubt) * problem.box.current, strict=True)
        unknown = replace(
            question, epsilon=0.1, mix={value: (low, low + doubt) for value, low in lows}
        )
        found[f"{name}, known"] = Setting(problem)
        found[f"{name}, unknown"] = Setting(Problem.pose(table, unknown))
    return found
