import numpy as np
import pytest
from scipy import stats

import spatialfair_core as sf
from spatialfair_core.guarantees.bounds import Evidence, Limits, normal_quantile
from spatialfair_core.guarantees.constraints import CONSTRAINTS
from spatialfair_core.guarantees.gaps import LinearGap
from spatialfair_core.guarantees.intervals import Interval
from spatialfair_core.guarantees.mixes import MixBox
from spatialfair_core.guarantees.problem import tally_evidence
from spatialfair_core.guarantees.retries import Cost
from spatialfair_core.guarantees.safety_test import SMALLEST_DELTA, limits_at, safety_test
from tests.support.borderline_populations import (
    DELTA,
    FORMULAS,
    FOUR_GROUPS,
    LAKES,
    LOPSIDED,
    SHAPES,
    lake_trial,
    map_trial,
    passes,
    passes_in_bulk,
    table_trial,
    true_gaps,
)

NOW = np.array([0.5, 0.3, 0.2])


def rarely(count, trials, delta=DELTA):
    return stats.binomtest(count, trials, delta, alternative="greater").pvalue > 0.01


@pytest.mark.parametrize("delta", [0.05, 0.001, 1e-8])
@pytest.mark.parametrize("rows", [1, 2, 5, 30, 400])
def test_limits_are_at_least_as_wide_as_clopper_and_pearsons(rows, delta):
    hits = np.arange(rows + 1)
    copies = np.stack([rows - hits, hits], axis=1)[..., None].astype(float)
    limits = Evidence.of_single_trials(copies, np.array([rows])).limits(
        np.ones((1, 1)), normal_quantile(delta)
    )
    exact = np.r_[stats.beta.ppf(1 - delta, hits[:-1] + 1, rows - hits[:-1]), 1]
    assert (limits.high[0] >= exact - 1e-9).all()
    assert (limits.low[0] <= 1 - exact[::-1] + 1e-9).all()
    assert (limits.high[0].clip(max=1) - exact).max() < (3.5 if delta > 1e-8 else 12) / rows


@pytest.mark.parametrize("constraint", CONSTRAINTS)
def test_each_gap_follows_its_definition_with_weights_normalised_within_groups(constraint):
    tally, mix = (
        np.random.default_rng(0).integers(1, 90, (4, 3, 2, 2)).astype(float),
        np.array([[0.1, 0.2, 0.7]]),
    )
    definition = CONSTRAINTS[constraint]
    limits = tally_evidence(tally, definition.rates).limits(mix, 1.6)
    assert definition.gap("abcd").estimate(limits).max() == pytest.approx(
        true_gaps(tally, mix, constraint)[0]
    )


@pytest.mark.parametrize("shape", ["thin stratum", "rare yes"])
@pytest.mark.parametrize("constraint", [*CONSTRAINTS, "own"])
def test_a_population_just_past_the_limit_is_rarely_certified(constraint, shape):
    assert rarely(passes(table_trial(SHAPES[shape], constraint), 50), 50)
    assert rarely(passes_in_bulk(SHAPES[shape], constraint, DELTA, 10_000), 10_000)


@pytest.mark.parametrize("shape", ["tied gaps", "one gap"])
@pytest.mark.parametrize("formula", FORMULAS)
def test_a_formula_of_any_shape_rarely_passes_just_past_the_limit(formula, shape):
    assert rarely(passes_in_bulk(FOUR_GROUPS[shape], formula, DELTA, 10_000), 10_000)
    assert passes_in_bulk(FOUR_GROUPS[shape], formula, DELTA, 1000, slack=6) > 900


@pytest.mark.parametrize("delta", [0.45, 0.05, SMALLEST_DELTA, Cost(100, SMALLEST_DELTA).risk])
@pytest.mark.parametrize("constraint", ["demographic-parity", "disparate-impact"])
def test_the_exact_chance_of_a_false_certificate_is_within_delta(constraint, delta):
    gap = CONSTRAINTS[constraint].gap("ab")

    def limits(rows):
        copies = np.stack([rows - np.arange(rows + 1), np.arange(rows + 1)], axis=1)[..., None]
        evidence = Evidence.of_single_trials(copies.astype(float), np.array([rows]))
        found = evidence.limits(np.ones((1, 1)), gap.quantile(delta))
        return found.estimate[0], found.low[0], found.high[0]

    for sizes in [(12, 12), (30, 1500), (60, 1500), (1500, 60), (400, 400)]:
        ends = zip(*map(limits, sizes), strict=True)
        pairs = (np.stack(np.meshgrid(*each, indexing="ij"), axis=-1) for each in ends)
        bounds = gap.upper_bound(Limits(*(each.reshape(-1, 2) for each in pairs))).max(axis=1)
        for rates in [(0.1, 0.02), (0.3, 0.15), (0.5, 0.4), (0.8, 0.3), (0.98, 0.5), (0.98, 0.02)]:
            chances = np.outer(
                *map(stats.binom.pmf, (np.arange(n + 1) for n in sizes), sizes, rates)
            )
            scale = rates[0] if constraint == "disparate-impact" else 1
            assert chances.ravel()[bounds < (rates[0] - rates[1]) / scale].sum() <= delta


def test_disparate_impact_holds_at_the_smallest_delta_and_a_smaller_is_refused():
    count = passes_in_bulk(LOPSIDED, "disparate-impact", SMALLEST_DELTA, 400_000)
    assert rarely(count, 400_000, SMALLEST_DELTA)
    with pytest.raises(sf.InputError, match=r"at least 0\.0001"):
        sf.Question(label="a", positive="1", group="b", shift="c", delta=0.00009)


def test_any_number_of_retries_stays_within_delta():
    assert 0.999 * DELTA < sum(Cost(number, DELTA).risk for number in range(1, 5000)) <= DELTA


def test_a_kinked_formula_is_bounded_as_tightly_as_the_built_in_gap_that_it_spells():
    def odds(r):
        hits, alarms = (each["a"] - each["b"] for each in (r.true_positive, r.false_positive))
        return (abs(hits) + abs(alarms) + abs(abs(hits) - abs(alarms))) / 2

    tally = np.random.default_rng(0).integers(50, 90, (2, 3, 2, 2)).astype(float)
    own, built_in = (
        safety_test(
            [tally_evidence(tally, each.rates)],
            each.gap("ab"),
            MixBox.around("abc", NOW, {}),
            0.1,
            DELTA,
        )
        for each in (sf.OwnConstraint(odds), CONSTRAINTS["equalised-odds"])
    )
    assert isinstance(sf.OwnConstraint(odds).gap("ab"), LinearGap)
    assert own.upper_bound == pytest.approx(built_in.upper_bound)


@pytest.mark.parametrize(
    "formula",
    [
        lambda a, b: abs(a) - b * a,
        lambda a, b: 1 - a / b,
        lambda a, b: -(a**2) + b**3,
        lambda a, b: abs(a) ** 0.5 * np.float64(-2) + np.float64(3) * b**-2,
        lambda a, b: 0.5**a - 2**b,
    ],
)
def test_an_interval_holds_every_value_that_its_operands_could_give(formula):
    low, inside, high = np.sort(np.random.default_rng(0).uniform(-1, 1, (3, 2, 5000)), axis=0)
    found, value = formula(*map(Interval, low, high)), formula(*inside)
    assert ((found.low <= value) & (value <= found.high)).all()
    assert formula(*map(Interval, inside, inside)).high == pytest.approx(value)


@pytest.mark.parametrize(
    "formula",
    [
        lambda r: max(r.positive["a"], r.positive["b"]),
        lambda r: np.sin(r.positive["a"]),
        lambda r: r.positive["a"] if r.positive["b"] else 0,
        lambda r: r.positive["a"] * (r.positive["a"] == r.positive["b"]),
        lambda r: 0.01,
    ],
)
def test_a_formula_that_cannot_be_bounded_is_refused(formula):
    with pytest.raises(sf.InputError, match="Your constraint"):
        sf.OwnConstraint(formula).gap("ab")


@pytest.mark.parametrize(
    ("lake", "block_size"), [*((name, 8) for name in LAKES), ("Never tested", 1)]
)
def test_a_lake_that_the_split_misses_is_not_taken_to_be_served_well(lake, block_size):
    assert rarely(passes(lake_trial(LAKES[lake], block_size), 100), 100)


@pytest.mark.parametrize("block_size", [1, 8])
def test_a_map_just_past_the_limit_is_rarely_certified(block_size):
    assert rarely(passes(map_trial(block_size, 3), 150), 150)


def test_populations_well_within_the_limit_are_certified():
    assert passes(table_trial(SHAPES["unknown mix"], "demographic-parity", slack=1.4), 30) >= 27
    assert passes(map_trial(1, 3, slack=1.5), 30) >= 27
    assert passes(map_trial(8, 0, slack=3.5), 30) >= 27


@pytest.mark.parametrize("seed", range(12))
def test_no_mix_in_the_box_has_a_higher_bound_than_the_one_found(seed):
    rng = np.random.default_rng(seed)
    strata = int(rng.integers(2, 8))
    tally = (
        rng.poisson(
            300 * rng.dirichlet([0.5] * 4, (3, strata)) * rng.random((3, strata, 1))
        ).reshape(3, strata, 2, 2)
        + 1.0
    )
    now = tally.sum(axis=(0, 2, 3)) / tally.sum()
    box = MixBox.around(
        "abcdefg"[:strata], now, {at: (p / 2, p / 2 + 0.3) for at, p in enumerate(now)}
    )
    gap, evidence = (
        CONSTRAINTS["equalised-odds"].gap("abc"),
        [tally_evidence(tally, ("true_positive", "false_positive"))],
    )

    outcome = safety_test(evidence, gap, box, 0.1, DELTA)

    mixes = box.low + 0.5 * rng.dirichlet([0.25] * strata, 20_000)
    allowed = mixes[(mixes <= box.high).all(axis=1)]
    limits = limits_at(evidence, allowed, gap.quantile(DELTA))
    assert outcome.upper_bound >= gap.upper_bound(limits).max() - 1e-4
    assert outcome.worst_mix.sum() == pytest.approx(1)
    assert ((outcome.worst_mix >= box.low - 1e-9) & (outcome.worst_mix <= box.high + 1e-9)).all()


@pytest.mark.parametrize(
    ("shares", "low", "high"),
    [
        ({}, NOW, NOW),
        ({2: "60%"}, [0.25, 0.15, 0.6], [0.25, 0.15, 0.6]),
        ({2: "0.2:0.6"}, [0.25, 0.15, 0.2], [0.5, 0.3, 0.6]),
        ({0: "+20%"}, [0.5, 0.24, 0.16], [0.6, 0.3, 0.2]),
        ({0: 0.333, 1: 0.333, 2: "0,333"}, [0.333] * 3, [1 / 3] * 3),
    ],
)
def test_unlisted_strata_divide_the_rest(shares, low, high):
    box = MixBox.around("abc", NOW, shares)
    assert (box.low, box.high) == (pytest.approx(low), pytest.approx(high))
    assert box.centre.sum() == pytest.approx(1)


@pytest.mark.parametrize(
    ("shares", "message"),
    [
        ({0: 0.7, 1: 0.7}, "adds up to 1.4"),
        ({0: 0.1, 1: 0.1, 2: 0.1}, "adds up to 0.3"),
        ({1: "15"}, "share of b"),
        ({1: "0.5:0.2"}, "share of b"),
    ],
)
def test_a_mix_that_cannot_be_is_named(shares, message):
    with pytest.raises(sf.InputError, match=message):
        MixBox.around("abc", NOW, shares)
