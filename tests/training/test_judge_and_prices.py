"""The judge, the multipliers and the prices, each against a slow and obvious calculation."""

import math
from dataclasses import replace

import numpy as np
import pytest
import torch

from spatialfair_core.data.layers import Layer
from spatialfair_core.data.legend import Legend
from spatialfair_core.data.observations import Observations
from spatialfair_core.data.sampling_units import SamplingUnits
from spatialfair_core.training import multipliers as feedback
from spatialfair_core.training.config import RunConfig
from spatialfair_core.training.judge import MARGIN_ERRORS, Judge
from spatialfair_core.training.multipliers import Multipliers
from spatialfair_core.training.settings import Settings
from spatialfair_core.training.steering import _Pricer
from spatialfair_core.training.task import PixelSet, Standing, Task
from tests.support import oracle

ALPHA, BLOCK = 0.05, 15
ROWS, COLS = (each.ravel() for each in np.indices((60, 120)))
BLOCKS = ROWS // BLOCK * 8 + COLS // BLOCK
EAST = COLS >= 60
TRUTH = np.random.default_rng(0).choice(3, len(ROWS), p=[0.7, 0.2, 0.1]).astype("uint8")


def with_errors(rate, seed):
    rng = np.random.default_rng(seed)
    wrong = (TRUTH + rng.integers(1, 3, len(TRUTH))) % 3
    return np.where(rng.random(len(TRUTH)) < rate, wrong, TRUTH).astype("uint8")


BASE = with_errors(np.where(EAST, 0.35, 0.1), seed=1)


def pixel_set(land, weights=None, **settings):
    """Their features are logits, by which an identity network predicts BASE."""
    chosen = Settings(alpha=ALPHA, **settings)
    borders = ("2x1", "1x2") if chosen.attacks else ("1x2", None)
    config = RunConfig.resolve(land.frame, land.legend, chosen, *borders)
    return PixelSet(
        config, 3, Observations(ROWS, COLS, TRUTH, TRUTH, weights), torch.eye(3)[BASE.astype(int)]
    )


def squares(pixels, side):
    frame = pixels.config.protected[0].frame
    return SamplingUnits(Layer(frame, Legend(()), np.zeros(frame.shape, "uint8")), side)


def judge_of(pixels, block):
    """Its sampling units are squares of this side."""
    return Judge(pixels, BASE, squares(pixels, block), np.random.default_rng(0))


def task_of(pixels):
    network = torch.nn.Linear(3, 3, bias=False)
    torch.nn.init.eye_(network.weight)
    return Task(
        pixels.config,
        network,
        pixels,
        np.random.default_rng(0),
        squares(pixels, 1),
        Standing(ALPHA, 0),
    )


def standard_error(pixels, predicted, block, loss):
    slack = judge_of(pixels, block)(predicted, pixels.count(predicted)).standing.slack
    return (ALPHA - loss - slack) / MARGIN_ERRORS


@pytest.mark.parametrize("score", ["f1", "macro"])
def test_the_judges_margin_is_a_jackknife_over_the_sampled_units(land, score):
    predicted = with_errors(np.random.default_rng(2).uniform(0, 0.5, 32)[BLOCKS], seed=3)

    def loss(kept):
        scores = [oracle.score(TRUTH[kept], each[kept], score) for each in (BASE, predicted)]
        return scores[0] - scores[1]

    losses = np.array([loss(block != BLOCKS) for block in range(32)])
    by_hand = math.sqrt(31 / 32 * ((losses - losses.mean()) ** 2).sum())
    found = standard_error(pixel_set(land, score=score), predicted, BLOCK, loss(BLOCKS >= 0))
    assert found == pytest.approx(by_hand)


@pytest.mark.parametrize("weighted", [False, True])
def test_with_many_units_the_margin_is_that_of_a_mean_of_paired_differences(land, weighted):
    weights = np.where(ROWS < 6, 50, 1).astype("float32") if weighted else None
    pixels, errors, exact = pixel_set(land, weights, score="accuracy"), [], []
    shares = np.ones(len(ROWS)) / len(ROWS) if weights is None else weights / weights.sum()
    for seed in range(10, 30):
        predicted = with_errors(0.25, seed)
        lost = (BASE == TRUTH).astype(int) - (predicted == TRUTH)
        errors.append(standard_error(pixels, predicted, 1, shares @ lost))
        exact.append(np.linalg.norm(shares * (lost - shares @ lost)))
    # One estimate from 40 groups is within about 11%.
    assert np.mean(errors) == pytest.approx(np.mean(exact), rel=0.2)


def test_only_a_better_goal_within_alpha_wins(land):
    pixels = pixel_set(land)
    judge = judge_of(pixels, 1)
    base, lifted, ruined = (
        judge(each, pixels.count(each))
        for each in (BASE, np.where(EAST, TRUTH, BASE), with_errors(0.5, seed=4))
    )
    assert base.standing.slack == pytest.approx(ALPHA)
    assert base.goal == pytest.approx(oracle.shortfall(TRUTH, BASE, BASE, EAST.astype(int)))
    assert (lifted.beats(base), base.beats(lifted), base.beats(base)) == (True, False, False)
    assert not ruined.within_alpha
    assert not replace(ruined, goal=lifted.goal).beats(base)


@pytest.mark.parametrize("goal", ["fair", "level", "bias"])
@pytest.mark.parametrize("needed", [0.3, 5.0])
def test_lambda_settles_where_the_loss_is_just_inside_alpha(goal, needed):
    multipliers = Multipliers(goal)
    for _ in range(32):  # the score gains half a point whenever λ grows by a factor of e
        slack = 0.005 * math.log(multipliers.overall / needed)
        multipliers.update(Standing(slack, 0))
    assert 0 <= slack < 0.001


def test_lambda_is_bounded_and_answers_a_breach_at_once_after_a_long_calm():
    multipliers, (low, high) = Multipliers("fair"), feedback.LOG_RANGE
    for _ in range(500):
        multipliers.update(Standing(0.5, 0))
    assert math.exp(low - 1) < multipliers.overall < math.exp(low)
    multipliers.update(Standing(-0.01, 0))
    assert multipliers.overall > 0.2
    for _ in range(500):
        multipliers.update(Standing(-0.5, 0))
    assert math.exp(high) < multipliers.overall < math.exp(high + 2)


def test_the_weight_of_looking_fair_follows_the_exposure_and_is_never_negative():
    multipliers, weights = Multipliers("hide"), []
    for exposure in (0.1, 0, -0.05, -9, -9, 0.1):
        multipliers.update(Standing(0.01, exposure))
        weights.append(multipliers.audit)
    assert weights == pytest.approx([1.4, 1.4, 1.2, 0, 0, 0.4], abs=1e-9)


def costs_of(pixels, overall, with_goal=True):
    """(classes, pixels) costs at the base model's counts, with this λ."""
    task, multipliers = task_of(pixels), Multipliers(pixels.config.settings.goal)
    multipliers.overall = overall
    (pricer := _Pricer(task, with_goal)).update(task.network, multipliers)
    return pricer.costs(torch.arange(len(pixels))).numpy()


@pytest.mark.parametrize(
    ("settings", "with_goal", "aim"),
    [
        ({"score": "macro"}, False, lambda each: -oracle.score(TRUTH, each, "macro")),
        ({}, True, lambda each: oracle.shortfall(TRUTH, each, BASE, EAST.astype(int))),
        ({"goal": "level"}, True, lambda each: oracle.m_fair(TRUTH, each, EAST.astype(int))),
        ({"goal": "bias"}, True, lambda each: -oracle.m_fair(TRUTH, each, EAST.astype(int))),
    ],
    ids=["overall", "fair", "level", "bias"],
)
def test_a_price_is_what_changing_one_prediction_does_to_the_goal(land, settings, with_goal, aim):
    costs = costs_of(pixel_set(land, **settings), 0 if with_goal else 1, with_goal)
    priced, real, before = [], [], aim(BASE)
    for pixel in np.random.default_rng(5).choice(len(BASE), 24, replace=False):
        changed = BASE.copy()
        changed[pixel] = TRUTH[pixel] if BASE[pixel] != TRUTH[pixel] else (BASE[pixel] + 1) % 3
        priced.append(costs[changed[pixel], pixel] - costs[BASE[pixel], pixel])
        real.append(aim(changed) - before)
    # Prices have a scale of their own.
    assert priced / np.linalg.norm(priced) == pytest.approx(real / np.linalg.norm(real), abs=0.01)


def test_lambda_trades_the_goal_against_the_overall_score(land):
    pixels = pixel_set(land, goal="bias", score="accuracy")

    def worth_of_a_hit(overall):
        costs, every = costs_of(pixels, overall), np.arange(len(TRUTH))
        worth = costs[(TRUTH + 1) % 3, every] - costs[TRUTH, every]
        return worth[~EAST].mean(), worth[EAST].mean()

    # The attack values hits at +1 in the west and -1 in the east. λ adds to both.
    assert worth_of_a_hit(0) == pytest.approx((1, -1), abs=0.01)
    assert worth_of_a_hit(1) == pytest.approx((2, 0), abs=0.01)
    assert worth_of_a_hit(3) == pytest.approx((4 / 3, 2 / 3), abs=0.01)
