import numpy as np
import pytest
import torch

from spatialfair_core.data.layers import Layer
from spatialfair_core.data.observations import MASKED, Observations
from spatialfair_core.data.sources import LayerPair
from spatialfair_core.errors import InputError
from spatialfair_core.geometry import frame as frame_module
from spatialfair_core.geometry.frame import Frame
from spatialfair_core.geometry.grids import Grid
from spatialfair_core.geometry.regions import Regions
from spatialfair_core.metrics.assessment import assess
from spatialfair_core.metrics.fairness import Fairness
from spatialfair_core.metrics.scores import parse_score
from spatialfair_core.metrics.totals import tally_sources
from tests.support import oracle
from tests.support.rasters import legend_of

KINDS = ["f1", "macro", "accuracy", "iou", "class:1", "iou:1", "users:1", "producers:1"]


def totals_of(score, partitionings, labels, *maps):
    return tally_sources(score, partitionings, [LayerPair(labels, each) for each in maps])


def random_maps(seed):
    rng = np.random.default_rng(seed)
    shape, size = tuple(rng.integers(25, 60, 2).tolist()), int(rng.integers(2, 30))
    truth = rng.choice(size, shape, p=rng.dirichlet(np.ones(size))).astype("uint8")
    truth[:8, :8] = truth[-4:] = 1
    guesses = [
        np.where(
            rng.random(shape) < np.linspace(0.2, 0.9, shape[1]),
            truth,
            rng.integers(size, size=shape),
        )
        for _ in range(2)
    ]
    for each in guesses:
        each[:8, :10] = 1
    truth[rng.random(shape) < 0.2] = MASKED
    maps = [Layer(Frame(*shape), legend_of(size), a.astype("uint8")) for a in (truth, *guesses)]
    return rng, *maps


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(5))
def test_scores_match_scikit_learn(seed, kind, monkeypatch):
    monkeypatch.setattr(frame_module, "STRIP_VALUES", 4000)
    rng, labels, base, model = random_maps(seed)
    frame = labels.frame
    patches = rng.integers(-1, 4, (6, 6)).repeat(10, 0).repeat(10, 1)[: frame.height, : frame.width]
    patches[:10, :40] = np.arange(4).repeat(6).tolist() + [0] * (min(frame.width, 40) - 24)
    partitionings = [
        Grid(frame, 2, 3),
        Regions.from_zones(frame, "patches", "abcd", patches),
        Grid(frame, 5, 4),
    ]
    rasters = [oracle.grid_zones(frame.shape, 2, 3), patches, oracle.grid_zones(frame.shape, 5, 4)]

    score = parse_score(kind, labels.legend)
    before, after = totals_of(score, partitionings, labels, base, model)
    found = assess(score, partitionings, after, before)

    valid = labels.values != MASKED
    truth, old, new = (each.values[valid] for each in (labels, base, model))
    zones = [raster[valid] for raster in rasters]
    expected = [oracle.partition_scores(truth, new, each, kind) for each in zones]
    for scores, wanted in zip(found.partitionings, expected, strict=True):
        scored = {i: p.score for i, p in enumerate(scores.partitions) if p.score is not None}
        assert scored == pytest.approx(wanted)
    assert found.pixels == valid.sum()
    assert found.overall == pytest.approx(oracle.score(truth, new, kind))
    assert found.m_fair == pytest.approx(
        np.mean([oracle.m_fair(truth, new, z, kind) for z in zones])
    )
    shortfalls = [oracle.shortfall(truth, new, old, z, kind) for z in zones]
    assert found.shortfall == pytest.approx(np.mean(shortfalls))
    assert found.worst.score == pytest.approx(min(min(each.values()) for each in expected))


@pytest.mark.parametrize("kind", KINDS)
def test_tensors_give_the_same_scores_and_true_gradients(kind):
    _, labels, _, model = random_maps(0)
    grids = [Grid(labels.frame, 2, 2), Grid(labels.frame, 1, 3)]
    (counts,) = totals_of(score := parse_score(kind, labels.legend), grids, labels, model)
    fairness = Fairness.fit(score, grids, counts)
    on_tensors = fairness.converted(torch.from_numpy)

    assert on_tensors.m_fair(torch.from_numpy(counts)).numpy() == pytest.approx(
        fairness.m_fair(counts)
    )
    assert torch.autograd.gradcheck(on_tensors.m_fair, torch.tensor(counts + 1, requires_grad=True))


def test_the_papers_board_is_fair_or_unfair_by_its_borders():
    frame, legend = Frame(20, 20), legend_of(2)
    truth = np.zeros(frame.shape, "uint8")
    wrong_in_the_east = (np.indices(frame.shape)[1] >= 10).astype("uint8")
    grids = [Grid(frame, 1, 2), Grid(frame, 2, 1)]
    layers = (Layer(frame, legend, each) for each in (truth, wrong_in_the_east))
    (counts,) = totals_of(score := parse_score("accuracy", legend), grids, *layers)

    found = assess(score, grids, counts)

    assert (found["1x2"].m_fair, found["2x1"].m_fair, found.m_fair) == (0.5, 0, 0.25)


def test_scores_are_missing_and_not_zero_where_nothing_can_be_scored():
    frame = Frame(6, 9)
    labels = Layer(frame, legend_of(2), np.zeros(frame.shape, "uint8"))
    grids = [Grid(frame, 1, 2), Grid(frame, 3, 3)]
    score = parse_score("f1", labels.legend)
    found = assess(score, grids, totals_of(score, grids, labels, labels)[0])

    assert [(p.pixels, p.score) for p in found["1x2"].partitions] == [(30, 1), (24, None)]
    assert found["3x3"].m_fair is None
    assert found.m_fair == 0


def test_counting_works_with_the_most_classes_allowed():
    truth = np.arange(255, dtype="uint8").repeat(300)
    zeros = np.zeros(len(truth), int)
    batch = Observations(zeros, zeros, truth, np.roll(truth, 100))
    counts = parse_score("f1", legend_of(255)).tally(batch, zeros, 1)
    assert counts[0].tolist() == [[200] * 255, [300] * 255, [300] * 255]


def test_a_class_is_found_by_name_or_value():
    assert parse_score("class: crop 2", legend_of(3)) == parse_score("CLASS:2", legend_of(3))
    with pytest.raises(InputError, match=r"no class 'rice'.*Crop 0"):
        parse_score("class:rice", legend_of(3))
    with pytest.raises(InputError, match="not a score"):
        parse_score("f2", legend_of(3))
