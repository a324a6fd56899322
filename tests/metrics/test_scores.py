import numpy as np
import pytest
import torch

from spatialfair_core.data.class_maps import MASKED, ClassMap
from spatialfair_core.errors import InputError
from spatialfair_core.geometry import frame as frame_module
from spatialfair_core.geometry.frame import Frame
from spatialfair_core.geometry.grids import Grid
from spatialfair_core.geometry.regions import Regions
from spatialfair_core.metrics.assessment import assess
from spatialfair_core.metrics.counts import count_by_zone, count_maps
from spatialfair_core.metrics.fairness import Yardstick
from spatialfair_core.metrics.scores import Score
from tests.support import oracle
from tests.support.rasters import legend_of


def random_maps(seed):
    rng = np.random.default_rng(seed)
    shape, size = tuple(rng.integers(25, 60, 2).tolist()), int(rng.integers(2, 30))
    truth = rng.choice(size, shape, p=rng.dirichlet(np.ones(size))).astype("uint8")
    truth[:8, :8] = 1
    guesses = [
        np.where(
            rng.random(shape) < np.linspace(0.2, 0.9, shape[1]),
            truth,
            rng.integers(size, size=shape),
        )
        for _ in range(2)
    ]
    truth[rng.random(shape) < 0.2] = MASKED
    maps = [ClassMap(Frame(*shape), legend_of(size), a.astype("uint8")) for a in (truth, *guesses)]
    return rng, *maps


@pytest.mark.parametrize("kind", ["f1", "macro", "accuracy", "class:1"])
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

    before, after = count_maps(partitionings, labels, [base, model])
    found = assess(Score.parse(kind, labels.legend), partitionings, after, before)

    valid = labels.classes != MASKED
    truth, old, new = (each.classes[valid] for each in (labels, base, model))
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


@pytest.mark.parametrize("kind", ["f1", "macro", "accuracy", "class:1"])
def test_tensors_give_the_same_scores_and_true_gradients(kind):
    _, labels, _, model = random_maps(0)
    grids = [Grid(labels.frame, 2, 2), Grid(labels.frame, 1, 3)]
    (counts,) = count_maps(grids, labels, [model])
    yardstick = Yardstick.fit(Score.parse(kind, labels.legend), grids, counts)
    on_tensors = yardstick.converted(torch.from_numpy)

    assert on_tensors.m_fair(torch.from_numpy(counts)).numpy() == pytest.approx(
        yardstick.m_fair(counts)
    )
    assert torch.autograd.gradcheck(on_tensors.m_fair, torch.tensor(counts + 1, requires_grad=True))


def test_the_papers_board_is_fair_or_unfair_by_its_borders():
    frame, legend = Frame(20, 20), legend_of(2)
    truth = np.zeros(frame.shape, "uint8")
    wrong_in_the_east = (np.indices(frame.shape)[1] >= 10).astype("uint8")
    grids = [Grid(frame, 1, 2), Grid(frame, 2, 1)]
    (counts,) = count_maps(
        grids, ClassMap(frame, legend, truth), [ClassMap(frame, legend, wrong_in_the_east)]
    )

    found = assess(Score("accuracy"), grids, counts)

    assert (found["1x2"].m_fair, found["2x1"].m_fair, found.m_fair) == (0.5, 0, 0.25)


def test_scores_are_missing_and_not_zero_where_nothing_can_be_scored():
    frame = Frame(6, 9)
    labels = ClassMap(frame, legend_of(2), np.zeros(frame.shape, "uint8"))
    grids = [Grid(frame, 1, 2), Grid(frame, 3, 3)]
    found = assess(Score(), grids, count_maps(grids, labels, [labels])[0])

    assert [(p.pixels, p.score) for p in found["1x2"].partitions] == [(30, 1), (24, None)]
    assert found["3x3"].m_fair is None
    assert found.m_fair == 0


def test_counting_works_with_the_most_classes_allowed():
    truth = np.arange(255, dtype="uint8").repeat(300)
    counts = count_by_zone(np.zeros(len(truth), int), truth, np.roll(truth, 100), 1, 255)
    assert counts[0].tolist() == [[200] * 255, [300] * 255, [300] * 255]


def test_a_class_is_found_by_name_or_value():
    assert Score.parse("class: crop 2", legend_of(3)) == Score.parse("CLASS:2", legend_of(3))
    with pytest.raises(InputError, match=r"no class 'rice'.*Crop 0"):
        Score.parse("class:rice", legend_of(3))
    with pytest.raises(InputError, match="not a score"):
        Score.parse("f2", legend_of(3))
