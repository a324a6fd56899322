import numpy as np
import pytest
from scipy import stats

import spatialfair_core as sf
from spatialfair_core.shift.bounds import Evidence, normal_quantile
from spatialfair_core.shift.constraints import CONSTRAINTS
from spatialfair_core.shift.mixes import MixBox
from spatialfair_core.shift.problem import tally_evidence
from spatialfair_core.shift.safety_test import limits_at, safety_test
from tests.borderline_populations import DELTA, SHAPES, map_trial, passes, table_trial, true_gap

NOW = np.array([0.5, 0.3, 0.2])


def rarely(count, trials):
    return stats.binomtest(count, trials, DELTA, alternative="greater").pvalue > 0.01


@pytest.mark.parametrize("delta", [0.05, 0.01, 0.001])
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
    assert (limits.high[0] - exact).max() < 3.5 / rows


@pytest.mark.parametrize("constraint", CONSTRAINTS)
def test_each_gap_follows_its_definition_with_weights_normalised_within_groups(constraint):
    tally, mix = (
        np.random.default_rng(0).integers(1, 90, (4, 3, 2, 2)).astype(float),
        np.array([[0.1, 0.2, 0.7]]),
    )
    definition = CONSTRAINTS[constraint]
    limits = tally_evidence(tally, definition.rates).limits(mix, 1.6)
    assert definition.gap("abcd").estimate(limits).max() == pytest.approx(
        true_gap(tally, mix, constraint)
    )


@pytest.mark.parametrize("shape", ["thin stratum", "rare yes"])
@pytest.mark.parametrize("constraint", [*CONSTRAINTS, "own"])
def test_a_population_just_past_the_limit_is_rarely_certified(constraint, shape):
    assert rarely(passes(table_trial(SHAPES[shape], constraint), 200), 200)


@pytest.mark.parametrize("block_size", [1, 8])
def test_a_map_just_past_the_limit_is_rarely_certified(block_size):
    assert rarely(passes(map_trial(block_size, 3), 150), 150)


def test_populations_well_within_the_limit_are_certified():
    assert passes(table_trial(SHAPES["unknown mix"], "demographic-parity", slack=1.4), 30) >= 27
    assert passes(map_trial(1, 3, slack=1.5), 30) >= 27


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
    assert outcome.upper_bound >= gap.upper_bound(limits_at(evidence, allowed, DELTA)).max() - 1e-4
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
