"""Populations built to sit just past the limit, where a sound test passes δ of the time at most.

The true gaps are computed here from the rates' definitions, without the safety test's code.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from types import SimpleNamespace

import numpy as np

from spatialfair_core.data.layers import Layer
from spatialfair_core.data.observations import MASKED
from spatialfair_core.data.sampling_units import SamplingUnits
from spatialfair_core.data.scored_map import ScoredMap
from spatialfair_core.geometry.frame import Frame
from spatialfair_core.guarantees.bounds import Evidence, Limits
from spatialfair_core.guarantees.constraints import OwnConstraint, find_constraint, rate_selector
from spatialfair_core.guarantees.map_evidence import gather_evidence
from spatialfair_core.guarantees.mixes import MixBox
from spatialfair_core.guarantees.problem import tally_evidence
from spatialfair_core.guarantees.safety_test import safety_test
from tests.support import oracle
from tests.support.simulated_errors import clumped_map, crops

DELTA = 0.05
JUST_PAST = 0.999

Trial = Callable[[np.random.Generator], bool]


def larger(a, b):
    return (a + b + abs(a - b)) / 2


def apart(rate, first="0", second="1"):
    return abs(rate[first] - rate[second])


def variance(rate):
    mean = sum(rate.values()) / len(rate)
    return sum((each - mean) ** 2 for each in rate.values()) / len(rate)


# All but the first read four groups.
FORMULAS = {
    "own": lambda r: apart(r.accuracy) + r.positive["1"] / 2,
    "larger of two gaps": lambda r: larger(apart(r.positive), apart(r.positive, "2", "3")),
    "larger of two, one group shared": lambda r: larger(
        apart(r.positive), apart(r.positive, "0", "3")
    ),
    "smaller of two gaps": lambda r: -larger(-apart(r.positive), -apart(r.positive, "2", "3")),
    "sum of two gaps": lambda r: apart(r.true_positive) + apart(r.false_positive, "2", "3"),
    "room below a gap": lambda r: 0.5 - apart(r.positive, "0", "2") - apart(r.positive, "1", "3"),
    "squared gap": lambda r: apart(r.positive) ** 2,
    "squared gap of four": lambda r: (
        (r.positive["0"] - r.positive["1"] + r.positive["2"] - r.positive["3"]) ** 2
    ),
    "variance": lambda r: variance(r.positive),
    "standard deviation": lambda r: variance(r.positive) ** 0.5,
    "ratio": lambda r: abs(1 - r.positive["0"] / r.positive["1"]),
    "product of gaps": lambda r: apart(r.positive) * apart(r.positive, "2", "3"),
}


@dataclass(frozen=True)
class Shape:
    """`strata` are today's shares, and `mix` the future share of the last.

    `favour` scales each group's chance of a yes. Without it, the first group is disfavoured, and
    the second is favoured in the stratum that grows.
    """

    rows: int
    groups: tuple[float, ...]
    strata: tuple[float, ...]
    mix: float | tuple[float, float]
    said_yes: tuple[float, float] = (0.25, 0.65)
    favour: tuple[float, ...] | None = None

    @property
    def population(self) -> np.ndarray:
        """Shares by group, stratum, label and prediction."""
        yes = np.tile(self.said_yes, (len(self.groups), len(self.strata), 1))
        if self.favour:
            yes *= np.array(self.favour)[:, None, None]
        else:
            yes[1, -1] *= (1.2, 1.5)
            yes[0] *= 0.7
        outcomes = np.stack([1 - yes, yes], axis=-1) * np.array([[0.6], [0.4]])
        return np.einsum("g,s,gsyp->gsyp", self.groups, self.strata, outcomes)

    @property
    def box(self) -> MixBox:
        strata = len(self.strata)
        return MixBox.around("abc"[:strata], np.array(self.strata), {strata - 1: self.mix})

    @property
    def mixes(self) -> np.ndarray:
        return self.box.low[None] if self.box.is_exact else _dense(self.box)


SHAPES = {
    "plain": Shape(5000, (0.7, 0.3), (0.5, 0.5), 0.8),
    "thin stratum": Shape(3000, (0.5, 0.5), (0.6, 0.39, 0.01), 0.4),
    "thin group": Shape(3000, (0.98, 0.02), (0.5, 0.5), 0.7),
    "rare yes": Shape(2000, (0.8, 0.2), (0.8, 0.2), 0.5, (0.004, 0.02)),
    "20 groups": Shape(40_000, (0.05,) * 20, (0.6, 0.4), 0.7),
    "unknown mix": Shape(5000, (0.6, 0.4), (0.5, 0.4, 0.1), (0.05, 0.5)),
}
# Where a ratio's linear approximation is at its worst: the favoured group is the small one.
LOPSIDED = Shape(20_000, (0.95, 0.05), (0.5, 0.5), 0.6, (0.1, 0.3), favour=(0.6, 1))

_TIED = Shape(20_000, (0.25,) * 4, (0.5, 0.5), 0.7, favour=(0.8, 1, 0.8, 1))
FOUR_GROUPS = {
    "tied gaps": _TIED,
    "nearly even": replace(_TIED, favour=(0.96, 1, 0.96, 1)),
    "one gap": replace(_TIED, favour=(0.7, 1, 0.95, 1)),
    "thin group": replace(_TIED, groups=(0.33, 0.01, 0.33, 0.33)),
    "unknown mix": replace(_TIED, strata=(0.5, 0.4, 0.1), mix=(0.05, 0.5)),
}


def true_gaps(population: np.ndarray, mixes: np.ndarray, constraint: str) -> np.ndarray:
    """At each mix. `population` holds shares by group, stratum, label and prediction."""
    shifted = np.einsum("ms,gsyp->mgyp", mixes / population.sum(axis=(0, 2, 3)), population)
    positive = shifted[..., 1].sum(axis=2) / shifted.sum(axis=(2, 3))
    false_alarms, hits = np.moveaxis(shifted[..., 1] / shifted.sum(axis=3), 2, 0)
    accuracy = (shifted[..., 0, 0] + shifted[..., 1, 1]) / shifted.sum(axis=(2, 3))
    if constraint in FORMULAS:
        rates = {
            "positive": positive,
            "true_positive": hits,
            "false_positive": false_alarms,
            "accuracy": accuracy,
        }
        by_group = {
            name: {str(group): each for group, each in enumerate(rate.T)}
            for name, rate in rates.items()
        }
        return FORMULAS[constraint](SimpleNamespace(**by_group))
    return {
        "demographic-parity": np.ptp(positive, axis=1),
        "disparate-impact": 1 - positive.min(axis=1) / positive.max(axis=1),
        "equal-opportunity": np.ptp(hits, axis=1),
        "predictive-equality": np.ptp(false_alarms, axis=1),
        "equalised-odds": np.maximum(np.ptp(hits, axis=1), np.ptp(false_alarms, axis=1)),
        "accuracy-parity": np.ptp(accuracy, axis=1),
    }[constraint]


def _definition(constraint: str):
    if constraint in FORMULAS:
        return OwnConstraint(FORMULAS[constraint])
    return find_constraint(constraint)


def table_trial(shape: Shape, constraint: str, slack: float = JUST_PAST) -> Trial:
    """One test of a fresh sample, against a tolerance of `slack` times the true gap."""
    population, box, definition = shape.population, shape.box, _definition(constraint)
    epsilon = slack * true_gaps(population, shape.mixes, constraint).max()
    gap = definition.gap([str(group) for group in range(len(population))])

    def trial(rng: np.random.Generator) -> bool:
        tally = rng.multinomial(shape.rows, population.ravel()).reshape(population.shape)
        evidence = tally_evidence(tally.astype(float), definition.rates)
        return safety_test([evidence], gap, box, epsilon, DELTA).certified

    return trial


def passes_in_bulk(
    shape: Shape, constraint: str, delta: float, trials: int, slack: float = JUST_PAST
) -> int:
    """How many fresh samples have a bound within the tolerance, at the mix that is truly worst.

    The safety test passes no more often. A thousand samples are bounded at a time.
    """
    population, definition = shape.population, _definition(constraint)
    gaps = true_gaps(population, shape.mixes, constraint)
    mix, epsilon = shape.mixes[gaps.argmax()][None], slack * gaps.max()
    groups, strata = population.shape[:2]
    gap = definition.gap([str(group) for group in range(groups)])
    within_stratum = population.swapaxes(0, 1).reshape(strata, -1) / np.c_[list(shape.strata)]
    rng, batch, count = np.random.default_rng(1), 1000, 0
    for _ in range(trials // batch):
        sizes = rng.multinomial(shape.rows, shape.strata)
        tally = rng.multinomial(sizes, within_stratum, (batch, strata))
        tally = tally.reshape(batch, strata, groups, 4).transpose(0, 2, 3, 1)
        copies = rate_selector(definition.rates)[:, None] @ tally[:, None]
        evidence = Evidence.of_single_trials(copies.reshape(-1, 2, strata), sizes)
        found = evidence.limits(mix, gap.quantile(delta))
        by_sample = (each.reshape(batch, -1) for each in (found.estimate, found.low, found.high))
        count += int((gap.upper_bound(Limits(*by_sample)).max(axis=1) <= epsilon).sum())
    return count


@dataclass(frozen=True)
class Lake:
    """A map in two halves, whose western lake is always missed and grows to 30% of the land.

    The lake fills `blocks` blocks. The east has a pond in every block, all found.
    by_area: what grows is the area that holds the lake, and not the class.
    narrow_east: the east is so small that its gap comes from the error of the whole.
    untested: no split tests the lake.
    uneven: most blocks have only a few labelled pixels, as small fields do.
    """

    blocks: int = 1
    by_area: bool = False
    narrow_east: bool = False
    untested: bool = False
    uneven: bool = False


LAKES = {
    "One block": Lake(),
    "Two blocks": Lake(2),
    "Five blocks": Lake(5),
    "Strata by area": Lake(by_area=True),
    "The whole's error": Lake(narrow_east=True),
    "Never tested": Lake(12, untested=True),
    "Uneven units": Lake(uneven=True),
}


@dataclass(frozen=True, eq=False)
class Areas:
    """As much of a partitioning as evidence needs."""

    layer: np.ndarray
    partition_names: tuple[str, ...] = ("first", "second")
    name = "Areas"

    def zones(self, rows, cols):
        return self.layer[rows, cols]


def lake_trial(lake: Lake, block_size: int, slack: float = JUST_PAST) -> Trial:
    """The lake is drawn in blocks of 8, whatever the `block_size` of the split."""
    rows, cols = np.indices((128, 128))
    east = cols >= (112 if lake.narrow_east else 64)
    missed = (rows < 8 * lake.blocks) & (cols < 8)
    ponds = east & (rows % 8 == 0) & (cols % 8 == 0)
    growing = missed | ponds
    truth = (growing & (not lake.by_area)).astype("uint8")
    predicted = truth ^ missed
    if lake.uneven:
        truth[(rows % 8 > 1) & (cols >= 16)] = MASKED
    labels, prediction = (Layer(Frame(128, 128), crops(4), each) for each in (truth, predicted))
    scored = ScoredMap("Lake", labels, prediction, labels, labels)
    return _split_trial(
        scored,
        Areas(east.astype(int)),
        Areas(growing.astype(int)) if lake.by_area else None,
        {1: 0.3},
        block_size,
        tested_share=0.6,
        testable=~missed if lake.untested else True,
        slack=slack,
    )


def map_trial(block_size: int, blur: float, slack: float = JUST_PAST) -> Trial:
    """One map with clumped errors and a badly served quarter."""
    scored = clumped_map(0, blur, size=192, planted=0.15)
    quarters = Areas(oracle.grid_zones(scored.frame.shape, 2, 2), tuple("abcd"))
    # A fifth, and not three: the smaller the sample, the less a finite map flatters the test.
    return _split_trial(
        scored, quarters, None, {0: 0.5}, block_size, tested_share=0.2, testable=True, slack=slack
    )


def _split_trial(scored, groups, areas, shares, block_size, *, tested_share, testable, slack):
    """Each trial splits the map afresh."""
    truth, labelled = scored.labels.values, scored.labels.values != MASKED
    stratum = (areas.layer if areas else truth)[labelled]
    right, zones = (truth == scored.prediction.values)[labelled], groups.layer[labelled]
    now = np.bincount(stratum) / len(stratum)
    box = MixBox.around("abcd"[: len(now)], now, shares)
    weights = (box.centre / now)[stratum]
    by_zone = np.bincount(zones, weights * right) / np.bincount(zones, weights)
    epsilon = slack * np.abs(by_zone - np.average(right, weights=weights)).max()

    def trial(rng: np.random.Generator) -> bool:
        drawn = rng.random((len(truth) // block_size,) * 2) < tested_share
        test = drawn.repeat(block_size, 0).repeat(block_size, 1) & testable
        sample = replace(
            scored, labels=replace(scored.labels, values=np.where(test, truth, MASKED))
        )
        found = gather_evidence(sample, groups, SamplingUnits(scored.labels, block_size), areas)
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
