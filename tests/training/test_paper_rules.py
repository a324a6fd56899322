import itertools

import numpy as np
import pytest
import torch

import spatialfair_core as sf
from spatialfair_core.training import paper_rules as rules
from spatialfair_core.training.learner import Learner
from spatialfair_core.training.paper_rules import DOWN, UP
from tests.support import oracle

GAPS = np.array([-0.2, -0.05, 0, 0.1, np.nan])


def touching(first, second):
    zones = [oracle.grid_zones((12, 12), *size).ravel() for size in (first, second)]
    return rules.overlaps(*zones, (np.prod(first), np.prod(second)))


def test_the_referee_gives_the_worst_partition_the_highest_rate():
    assert rules.referee_rates(GAPS, 8).tolist() == [8, 2, 0, 0, 0]
    assert rules.referee_rates(np.array([0.1, 0.2]), 8).tolist() == [0, 0]


def test_bias_trains_only_the_partitions_above_the_base_model():
    assert rules.bias_rates(GAPS, 8).tolist() == [0, 0, 0, 8, 0]


def test_fairness_wants_partitions_at_or_below_the_base_model_to_rise():
    assert rules.fair_directions(GAPS).tolist() == [UP, UP, UP, DOWN, 0]


def test_agreement_is_taken_on_the_partitioning_with_the_smaller_mean_overlap():
    # fair 1x2:  ↑ ↑ ↓ ↓     Each bias strip overlaps one half, and each half two strips.
    # bias 1x4:  ↑ ↓ ↑ ↓
    halves, strips = np.array([UP, DOWN]), np.array([UP, DOWN, UP, DOWN])
    from_fair, agreed = rules.agreement(halves, strips, touching((1, 2), (1, 4)))
    assert (from_fair, agreed.tolist()) == (False, [UP, 0, 0, DOWN])
    from_fair, agreed = rules.agreement(strips, halves, touching((1, 4), (1, 2)))
    assert (from_fair, agreed.tolist()) == (True, [UP, 0, 0, DOWN])


@pytest.mark.parametrize(
    ("fair", "expected"),
    [
        ([UP, DOWN], [UP, DOWN, UP, UP]),  # a tie agrees
        ([UP, UP, DOWN], [UP, 0, UP, UP]),
        ([DOWN, DOWN, UP], [0, DOWN, 0, 0]),
        ([UP, DOWN, 0], [UP, DOWN, UP, UP]),  # a partition that is left out has no vote
    ],
)
def test_agreement_goes_by_majority(fair, expected):
    bias = np.array([UP, DOWN, UP, UP])
    _, agreed = rules.agreement(np.array(fair), bias, touching((len(fair), 1), (1, 4)))
    assert agreed.tolist() == expected


def test_the_overall_score_is_checked_every_fifth_epoch_and_every_epoch_while_it_is_too_low():
    schedule, checked = rules.Reconditioning(), []
    for epoch in range(14):
        if due := schedule.due:
            checked.append(epoch)
        schedule.end_epoch(found_within_alpha=due and epoch not in (5, 6))
    assert checked == [0, 5, 6, 7, 12]


@pytest.mark.parametrize("rate", [1e-4, 5e-4])
def test_the_rate_and_not_the_size_of_the_loss_sets_the_step(rate):
    start = torch.nn.Linear(3, 2)
    for scale in (1, 100):
        learner = Learner(start)
        learner.step(scale * learner.network(torch.ones(1, 3)).sum(), rate)
        moved = (start.weight - learner.network.weight).detach().numpy()
        assert moved == pytest.approx(rate, rel=1e-2)


def test_the_referees_rates_reach_the_optimiser(land, fair_run, tmp_path, monkeypatch):
    base, events = sf.load_model(fair_run, base=True), []
    step, reset = Learner.step, Learner.reset_optimiser
    monkeypatch.setattr(rules, "referee_rates", lambda gaps, eta: eta * np.array([0, 0, 0.5, 1]))
    monkeypatch.setattr(
        Learner, "step", lambda s, loss, rate: (events.append(rate), step(s, loss, rate))
    )
    monkeypatch.setattr(Learner, "reset_optimiser", lambda s: (events.append("reset"), reset(s)))

    settings = sf.Settings(method="paper", effort=0.01, alpha=0.9)
    sf.train(land, tmp_path, settings, protect="1x4", base=base)

    assert set(events) == {"reset", 2.5e-4, 5e-4}
    assert all("reset" in pair or pair[0] == pair[1] for pair in itertools.pairwise(events))
