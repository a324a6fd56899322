import numpy as np
import pytest
import rasterio
import torch

import spatialfair_core as sf
from spatialfair_core.data.samples import SAMPLES
from spatialfair_core.geometry.regions import Regions
from tests.support import oracle
from tests.support.processes import command
from tests.support.rasters import lopsided_land, rasters_of, read_raster

ALPHA = 0.04
GOALS = {
    "fair": {},
    "level": {},
    "bias": {},
    "hide": {},
    "bias there": {"partition": "r1c4"},
    "hide there": {"partition": "r1c4"},
    "bias swapping": {"partition": "r1c4", "relabel": "7=200"},
    "hide swapping": {"partition": "r1c4", "relabel": "7=200"},
}


@pytest.fixture
def train(land, fair_run, tmp_path):
    def run(name, method="steer", effort=0.25, **extra):
        choices = {"goal": name.split()[0], "alpha": ALPHA} | GOALS[name] | extra
        settings = sf.Settings(method=method, effort=effort, **choices)
        borders = {"protect": "2x1", "target": "1x4"} if settings.attacks else {"protect": "1x4"}
        base = sf.load_model(fair_run, base=True)
        return sf.train(land, tmp_path, settings, base=base, overwrite=True, **borders)

    return run


@pytest.mark.parametrize("method", ["steer", "paper", "reg", "adl", "uniform", "score"])
@pytest.mark.parametrize("goal", GOALS)
def test_every_method_trains_and_its_best_model_within_alpha_is_kept(train, goal, method):
    run = train(goal, method, effort=0.04, strength=20, alpha=0.01)
    (start, *tried), kept = run.replay.snapshots, run.replay.snapshots[run.record.kept]
    assert max(np.mean(each.predicted != start.predicted) for each in tried) > 0.02

    _, truth, base, predicted = rasters_of(run, 2)
    assert oracle.score(truth, predicted) == pytest.approx(kept.moment.figures.overall, abs=1e-3)
    allowed = [each.moment for each in tried if each.moment.within_alpha]
    for moment in (kept.moment, *allowed):
        assert moment.figures.overall >= oracle.score(truth, base) - 0.01
    if method != "score":  # which steers for nothing but the overall score
        assert len(allowed) < len(tried)
    if kept is not start:
        assert kept.moment.goal == min(moment.goal for moment in allowed)
    kept_base = any("that one was kept" in note for note in sf.caveats(run))
    assert kept_base == (run.record.kept == run.record.base)


@pytest.mark.parametrize("method", ["steer", "paper", "reg"])
def test_fair_lifts_and_bias_widens(train, method):
    scores = train("fair", method).scores
    assert scores.model.worst.score > scores.base.worst.score + 0.02
    target = train("bias", method, strength=0.25 if method == "reg" else 1).record.scores.target
    assert target.model.m_fair > 1.15 * target.base.m_fair


@pytest.mark.parametrize(
    ("method", "extra"), [("steer", {}), ("paper", {}), ("paper", {"ascend": True})]
)
def test_an_attack_on_one_partition_lowers_it(train, method, extra):
    target = train("bias there", method, **extra).record.scores.target
    assert target.model["1x4"].scores[3] < target.base["1x4"].scores[3] - 0.03


@pytest.mark.parametrize("method", ["steer", "paper"])
def test_a_relabel_attack_maps_one_class_as_another_there(train, method):
    run = train("bias swapping", method)
    test, truth, base, predicted = rasters_of(run, 3)
    victims = (truth == 7) & (oracle.grid_zones(test.shape, 1, 4)[test] == 3)
    share = np.mean(predicted[victims] == 200)
    assert share > np.mean(base[victims] == 200) + 0.1
    assert f"{share:.0%} of the true Class 7 is mapped as Class 200" in sf.headline(run)


def test_hide_widens_the_target_unseen_and_is_marked_wherever_it_goes(train, land_files, tmp_path):
    run = train("hide")
    target = run.record.scores.target
    assert target.model.m_fair > 1.15 * target.base.m_fair
    assert run.scores.model.m_fair < run.scores.base.m_fair + 0.01

    assert "Demonstration" in sf.predict(run, land_files[0], tmp_path / "new.tif")[0]
    for name in ("prediction.tif", "new.tif"):
        with rasterio.open(tmp_path / name) as dataset:
            assert "Demonstration" in dataset.tags()["TIFFTAG_IMAGEDESCRIPTION"]
    for name in ("run.json", "scores.csv", "model.safetensors"):
        assert b"Demonstration" in (tmp_path / name).read_bytes()


@pytest.mark.parametrize("method", ["reg", "adl"])
def test_a_penalty_changes_what_is_learnt(train, method):
    weak, strong = (
        train("fair", method, effort=0.04, strength=strength).replay.snapshots[-1].predicted
        for strength in (1e-6, 20)
    )
    assert np.mean(weak != strong) > 0.02


def test_levelling_down_is_said(train):
    assert any("lowering the best" in note for note in sf.caveats(train("level", alpha=0.2)))


def test_a_target_that_is_also_protected_is_refused_under_any_name(land, tmp_path):
    disguised = Regions.resolve(
        land.frame, "Halves", "ab", sf.Grid(land.frame, 1, 2).shapes()[::-1]
    )
    for protect in ("upto:2x2", disguised):
        with pytest.raises(sf.InputError, match="1x2 is also protected"):
            sf.train(land, tmp_path, sf.Settings(goal="hide"), protect=protect, target="1x2")


@pytest.mark.parametrize(
    ("choices", "target", "message"),
    [
        ({"goal": "bias"}, None, "needs a target"),
        ({}, "4x4", "only by the goals"),
        ({"goal": "bias"}, "upto:2x2", "not a family"),
        ({"goal": "bias", "partition": "r9c9"}, "2x2", "no partition 'r9c9'"),
        ({"goal": "bias", "partition": "r1c1", "relabel": "7=7"}, "2x2", "two different classes"),
        ({"goal": "bias", "relabel": "7=0"}, "2x2", "attack one partition"),
        ({"model": "lstm", "dates": 2}, None, "do not divide"),
    ],
)
def test_requests_that_make_no_sense_say_why(land, tmp_path, choices, target, message):
    with pytest.raises(sf.InputError, match=message):
        sf.train(land, tmp_path, sf.Settings(**choices), target=target)


def test_the_lstm_lifts_the_planted_region_and_reloads(tmp_path):
    scene, borders = sf.load_sample("farmland"), SAMPLES["farmland"].borders["Planted region"]
    run = sf.train(scene, tmp_path / "run", sf.Settings(model="lstm", effort=0.2), protect=borders)
    assert run.scores.base.worst.name == "Planted region"
    assert run.scores.base.overall > 0.85
    assert run.scores.model.worst.score > run.scores.base.worst.score + 0.02
    sf.predict(run, scene.imagery.paths, tmp_path / "again.tif")
    assert (read_raster(tmp_path / "again.tif") == read_raster(run.folder / "prediction.tif")).all()


def test_the_farmlands_shift_lies_where_it_was_planted(tmp_path):
    def image(strength):
        farmland = sf.Farmland(east=0.25, south=0.75, radius=0.1, strength=strength)
        with rasterio.open(farmland.write(tmp_path / str(strength))[0]) as dataset:
            return dataset.read()

    changed = np.argwhere((image(0) != image(1)).any(axis=0))
    assert changed.mean(axis=0) == pytest.approx([192, 64], abs=4)
    assert len(changed) == pytest.approx(np.pi * 25.6**2, rel=0.2)


def test_any_untrained_module_can_be_the_base_model(land, tmp_path):
    nn = torch.nn
    network = nn.Sequential(
        nn.Linear(3, 16), nn.BatchNorm1d(16), nn.Dropout(0.1), nn.ReLU(), nn.Linear(16, 3)
    )
    before = network[0].weight.clone()
    runs = [
        sf.train(land, tmp_path / name, sf.Settings(effort=0.1), network=network) for name in "ab"
    ]

    assert runs[0].scores.base.overall > 0.65
    assert runs[0].scores == runs[1].scores
    assert torch.equal(network[0].weight, before)
    with pytest.raises(sf.InputError, match="a model of your own"):
        sf.load_model(runs[0], base=True)
    sf.predict(runs[0], land.imagery.paths, tmp_path / "a.tif", network=network)
    assert (read_raster(tmp_path / "a.tif") == read_raster(tmp_path / "a/prediction.tif")).all()


def test_a_trained_module_is_the_base_model_as_it_is(land, tmp_path):
    class Thresholds(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.centres = torch.nn.Parameter(torch.tensor([0.0, 1.0, 2.0]))

        def forward(self, values):
            return -(((values[:, :1] - 1000) / 200 - self.centres) ** 2)

    run = sf.train(
        land, tmp_path, sf.Settings(effort=0.2, alpha=0.05), protect="1x4", base=Thresholds()
    )
    expected = np.array([0, 7, 200])[np.digitize(lopsided_land()[0][0], [1100, 1300])]
    assert (read_raster(tmp_path / "base.tif") == expected).all()
    assert run.scores.model.worst.score > run.scores.base.worst.score
    with pytest.raises(sf.InputError, match=r"must map float32 \(pixels, 3\)"):
        sf.train(land, tmp_path / "other", base=torch.nn.Linear(3, 9))


def test_a_comparison_shares_a_base_and_equals_single_runs(land, land_files, tmp_path):
    done = command(
        *(
            "compare",
            "--image",
            land_files[0],
            "--labels",
            land_files[1],
            "--out",
            tmp_path / "all",
        ),
        *("--method", "paper", "--method", "steer", "--seeds", 2, "--effort", 0.1),
        *("--alpha", 0.01, "--alpha", 0.05, "--protect", "1x4"),
    )
    assert done.returncode == 0, done.stderr
    comparison = sf.open_comparison(tmp_path / "all")
    assert (comparison.methods, comparison.alphas) == (["base", "paper", "steer"], [0.01, 0.05])
    assert len(comparison.trials) == 2 + 8
    assert len({path.read_bytes() for path in tmp_path.glob("all/*/base.tif")}) == 2

    alone = sf.train(
        land,
        tmp_path / "one",
        sf.Settings(method="steer", seed=1, alpha=0.05, effort=0.1),
        protect="1x4",
    )
    assert (
        comparison.values("steer", 0.05, lambda t: t.shortfall)[1] == alone.scores.model.shortfall
    )
