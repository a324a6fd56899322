"""Populations built to sit just past the limit, where a sound test passes δ of the time at most.

The true gaps are computed here from the rates' definitions, without the safety test's code.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from spatialfair_core.partitionings.grids import Grid
from spatialfair_core.scenes.class_maps import MASKED
from spatialfair_core.shift.constraints import OwnConstraint, find_constraint
from spatialfair_core.shift.map_evidence import gather_evidence
from spatialfair_core.shift.mixes import MixBox
from spatialfair_core.shift.problem import tally_evidence
from spatialfair_core.shift.safety_test import safety_test
from tests import oracle
from tests.simulated_errors import clumped_map

DELTA = 0.05
JUST_PAST = 0.999
OWN = OwnConstraint(lambda r: abs(r.accuracy["0"] - r.accuracy["1"]) + r.positive["1"] / 2)

Trial = Callable[[np.random.Generator], bool]


@dataclass(frozen=True)
class Shape:
    """`strata` are today's shares, and `mix` the future share of the last."""

    rows: int
    groups: tuple[float, ...]
    strata: tuple[float, ...]
    mix: float | tuple[float, float]
    said_yes: tuple[float, float] = (0.25, 0.65)


SHAPES = {
    "plain": Shape(5000, (0.7, 0.3), (0.5, 0.5), 0.8),
    "thin stratum": Shape(3000, (0.5, 0.5), (0.6, 0.39, 0.01), 0.4),
    "thin group": Shape(3000, (0.98, 0.02), (0.5, 0.5), 0.7),
    "rare yes": Shape(2000, (0.8, 0.2), (0.8, 0.2), 0.5, (0.004, 0.02)),
    "20 groups": Shape(40_000, (0.05,) * 20, (0.6, 0.4), 0.7),
    "unknown mix": Shape(5000, (0.6, 0.4), (0.5, 0.4, 0.1), (0.05, 0.5)),
}


def true_gap(population: np.ndarray, mixes: np.ndarray, constraint: str) -> float:
    """`population` holds shares by group, stratum, label and prediction."""
    shifted = np.einsum("ms,gsyp->mgyp", mixes / population.sum(axis=(0, 2, 3)), population)
    positive = shifted[..., 1].sum(axis=2) / shifted.sum(axis=(2, 3))
    false_alarms, hits = np.moveaxis(shifted[..., 1] / shifted.sum(axis=3), 2, 0)
    accuracy = (shifted[..., 0, 0] + shifted[..., 1, 1]) / shifted.sum(axis=(2, 3))
    gaps = {
        "demographic-parity": np.ptp(positive, axis=1),
        "disparate-impact": 1 - positive.min(axis=1) / positive.max(axis=1),
        "equal-opportunity": np.ptp(hits, axis=1),
        "predictive-equality": np.ptp(false_alarms, axis=1),
        "equalised-odds": np.maximum(np.ptp(hits, axis=1), np.ptp(false_alarms, axis=1)),
        "accuracy-parity": np.ptp(accuracy, axis=1),
        "own": abs(accuracy[:, 0] - accuracy[:, 1]) + positive[:, 1] / 2,
    }
    return float(gaps[constraint].max())


def table_trial(shape: Shape, constraint: str, slack: float = JUST_PAST) -> Trial:
    """One test of a fresh sample, against a tolerance of `slack` times the true gap."""
    groups, strata = len(shape.groups), len(shape.strata)
    yes = np.tile(shape.said_yes, (groups, strata, 1))
    yes[1, -1] *= (1.2, 1.5)  # one group is favoured in the stratum that grows
    yes[0] *= 0.7
    outcomes = np.stack([1 - yes, yes], axis=-1) * np.array([[0.6], [0.4]])
    population = np.einsum("g,s,gsyp->gsyp", shape.groups, shape.strata, outcomes)
    box = MixBox.around("abc"[:strata], np.array(shape.strata), {strata - 1: shape.mix})
    mixes = box.low[None] if box.is_exact else _dense(box)
    epsilon = slack * true_gap(population, mixes, constraint)
    definition = OWN if constraint == "own" else find_constraint(constraint)
    gap = definition.gap([str(group) for group in range(groups)])

    def trial(rng: np.random.Generator) -> bool:
        tally = rng.multinomial(shape.rows, population.ravel()).reshape(population.shape)
        evidence = tally_evidence(tally.astype(float), definition.rates)
        return safety_test([evidence], gap, box, epsilon, DELTA).certified

    return trial


def map_trial(block_size: int, blur: float, slack: float = JUST_PAST) -> Trial:
    """One map with clumped errors and a badly served quarter; each trial splits it afresh."""
    scored = clumped_map(0, blur, size=192, planted=0.15)
    truth, right = scored.labels.classes, scored.labels.classes == scored.prediction.classes
    now = np.bincount(truth.ravel()) / truth.size
    box = MixBox.around("abcd", now, {0: 0.5})
    weights, zones = (box.centre / now)[truth], oracle.grid_zones(truth.shape, 2, 2)
    by_zone = [
        np.average(right[zones == zone], weights=weights[zones == zone]) for zone in range(4)
    ]
    epsilon = slack * np.abs(by_zone - np.average(right, weights=weights)).max()

    def trial(rng: np.random.Generator) -> bool:
        # A fifth, and not three: the smaller the sample, the less a finite map flatters the test.
        drawn = rng.random((192 // block_size,) * 2) < 0.2
        test = drawn.repeat(block_size, 0).repeat(block_size, 1)
        sample = replace(
            scored, labels=replace(scored.labels, classes=np.where(test, truth, MASKED))
        )
        found = gather_evidence(sample, Grid(scored.frame, 2, 2), block_size)
        return safety_test(found.evidence, found.gap, box, epsilon, DELTA).certified

    return trial


def passes(trial: Trial, trials: int) -> int:
    rng = np.random.default_rng(1)
    return sum(trial(rng) for _ in range(trials))


def _dense(box: MixBox) -> np.ndarray:
    """A fine lattice over a box of three strata."""
    last, first = np.meshgrid(*(np.linspace(box.low[at], box.high[at], 60) for at in (2, 0)))
    mixes = np.column_stack([first.ravel(), 1 - first.ravel() - last.ravel(), last.ravel()])
    return mixes[(mixes[:, 1] >= box.low[1] - 1e-9) & (mixes[:, 1] <= box.high[1] + 1e-9)]
