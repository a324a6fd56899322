import csv
import json
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import rasterio
import shapely

import spatialfair_core as sf
from spatialfair_core.geometry.regions import Regions
from spatialfair_core.store.run import RUN_FILES
from tests.support import oracle
from tests.support.rasters import ORIGIN, UTM, lopsided_land, rasters_of, read_raster, write_raster

QUICK = sf.Settings(effort=0.1)


def test_every_score_can_be_recomputed_from_the_files(fair_run):
    test, truth, base, predicted = rasters_of(fair_run, 3)
    zones = [oracle.grid_zones(test.shape, *size)[test] for size in ((1, 4), (2, 2))]
    stored = json.loads((fair_run.folder / "run.json").read_text())["scores"]["protected"]

    for figures, guess in ((stored["base"], base), (stored["model"], predicted)):
        assert figures["overall"] == pytest.approx(oracle.score(truth, guess))
        assert figures["m_fair"] == pytest.approx(
            np.mean([oracle.m_fair(truth, guess, z) for z in zones])
        )
        shortfalls = [oracle.shortfall(truth, guess, base, z) for z in zones]
        assert figures["shortfall"] == pytest.approx(np.mean(shortfalls))


def test_outputs_lie_on_the_labels_grid_with_their_values(fair_run):
    assert {path.name for path in fair_run.folder.iterdir()} == set(RUN_FILES) - {
        "sample-weights.tif",
        "fields.tif",
        "points.npz",
    }
    with rasterio.open(fair_run.folder / "prediction.tif") as dataset:
        assert (dataset.crs, dataset.transform, dataset.shape) == (UTM, ORIGIN, (90, 120))
        assert np.unique(dataset.read(masked=True)).tolist() == [0, 7, 200]


def test_the_default_method_lifts_the_badly_served_east_within_alpha(fair_run):
    base, model = fair_run.scores.base, fair_run.scores.model
    assert (base.worst.partitioning, base.worst.name) == ("1x4", "r1c4")
    assert model.worst.score > base.worst.score + 0.05
    assert model.shortfall < 0.8 * base.shortfall
    _, truth, before, after = rasters_of(fair_run, 2)
    assert oracle.score(truth, after) >= oracle.score(truth, before) - 0.03
    assert "or more, led by the east (r1c4 of 1x4) with +" in sf.headline(fair_run)


def test_the_replay_holds_the_models_that_were_saved(fair_run):
    replay = sf.open_run(fair_run.folder).replay
    _, truth, base, predicted = rasters_of(fair_run, 2)
    values = np.array([0, 7, 200])
    assert (values[replay.snapshots[replay.base].predicted] == base).all()
    assert (values[replay.snapshots[replay.kept].predicted] == predicted).all()
    assert replay.history[replay.kept].figures.overall == pytest.approx(
        oracle.score(truth, predicted)
    )


def test_the_same_seed_gives_the_same_result_even_beside_other_runs(land, tmp_path):
    def weights(job):
        number, seed = job
        sf.train(land, tmp_path / str(number), sf.Settings(effort=0.1, seed=seed), protect="1x4")
        return (tmp_path / str(number) / "model.safetensors").read_bytes()

    with ThreadPoolExecutor() as pool:
        first, second, other = pool.map(weights, enumerate([5, 5, 6]))
    assert first == second != other


def test_test_pixels_have_no_influence_on_the_model(fair_run, tmp_path):
    image, labels = lopsided_land()
    test = read_raster(fair_run.folder / "split.tif") == 3
    labels[test], image[:, test] = 7, 0
    scene = sf.load_scene(
        write_raster(tmp_path / "a.tif", image), write_raster(tmp_path / "b.tif", labels)
    )

    run = sf.train(scene, tmp_path / "run", fair_run.record.settings, protect=["1x4", "2x2"])

    assert (run.folder / "model.safetensors").read_bytes() == (
        fair_run.folder / "model.safetensors"
    ).read_bytes()


@pytest.mark.parametrize(
    ("score", "split"), [("macro", "blocks"), ("accuracy", "random"), ("class:7", "random")]
)
def test_every_score_and_split_trains(land, tmp_path, score, split):
    settings = sf.Settings(score=score, split=split, effort=0.2, alpha=0.05)
    run = sf.train(land, tmp_path, settings, protect="1x4")
    _, truth, _, predicted = rasters_of(run, 3)
    assert run.scores.model.overall == pytest.approx(oracle.score(truth, predicted, score))
    assert run.scores.model.shortfall < run.scores.base.shortfall


@pytest.mark.parametrize("phase", ["base", "goal"])
def test_a_stopped_run_keeps_its_best_model(land, tmp_path, phase):
    stop = threading.Event()

    def watch(progress):
        if progress.replay and [m.phase for m in progress.replay.history].count(phase) == 4:
            stop.set()

    run = sf.train(
        land, tmp_path, sf.Settings(alpha=0.05), protect="1x4", on_progress=watch, stop=stop
    )

    history = run.record.history
    assert [moment.phase for moment in history].count(phase) == 4
    assert "stopped early" in sf.caveats(run)[0]
    if phase == "goal":
        best = min(m.figures.shortfall for m in history[-4:] if m.within_alpha)
        assert history[run.record.kept].figures.shortfall == best
    else:
        assert history[run.record.kept].figures.overall == max(m.figures.overall for m in history)


def test_nothing_is_overwritten_without_being_asked_and_inputs_never(land, tmp_path):
    (tmp_path / "prediction.tif").write_text("mine")
    with pytest.raises(sf.InputError, match="already holds"):
        sf.train(land, tmp_path, QUICK)
    assert (tmp_path / "prediction.tif").read_text() == "mine"

    labels = write_raster(tmp_path / "labels.tif", lopsided_land()[1])
    with pytest.raises(sf.InputError, match="its own input"):
        sf.train(sf.load_scene(land.imagery.paths, labels), tmp_path, QUICK, overwrite=True)


def test_a_failed_run_leaves_the_earlier_one_whole(land, tmp_path):
    sf.train(land, tmp_path, sf.Settings(goal="none"))
    before = {path.name: path.read_bytes() for path in tmp_path.iterdir()}

    def fail(progress):
        if progress.share > 0.9:
            raise MemoryError

    with pytest.raises(MemoryError):
        sf.train(land, tmp_path, QUICK, overwrite=True, on_progress=fail)
    assert {name: (tmp_path / name).read_bytes() for name in before} == before


def test_names_stay_text_in_the_csv(land, tmp_path):
    halves = [shapely.box(0, 0, 60, 90), shapely.box(60, 0, 120, 90)]
    regions = Regions.resolve(land.frame, "@borders", ["=1+1", "Zürich, Ost"], halves)
    sf.train(land, tmp_path, sf.Settings(goal="none"), protect=regions)
    rows = list(csv.reader((tmp_path / "scores.csv").read_text("utf-8-sig").splitlines()))
    assert [row[:2] for row in rows[1:]] == [["'@borders", "'=1+1"], ["'@borders", "Zürich, Ost"]]


def test_borders_too_fine_to_score_are_refused_before_training(land, tmp_path):
    with pytest.raises(sf.InputError, match="No protected partition has 30 validation pixels"):
        sf.train(land, tmp_path / "run", protect="30x30")
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    "choice", [{"goal": "just"}, {"alpha": 5}, {"alpha": float("nan")}, {"seed": -1}, {"effort": 0}]
)
def test_settings_are_checked(choice):
    with pytest.raises(sf.InputError):
        sf.Settings(**choice)


def test_band_files_are_stacked_as_they_were_in_training(tmp_path):
    image, truth = lopsided_land()
    (tmp_path / "bands").mkdir()
    files = [write_raster(tmp_path / f"bands/{n}.tif", image[at]) for at, n in enumerate("zy")]
    scene = sf.load_scene(files, write_raster(tmp_path / "truth.tif", truth))
    run = sf.train(scene, tmp_path / "run", sf.Settings(goal="none"))
    assert sf.predict(run, tmp_path / "bands", tmp_path / "map.tif") == []
    assert (read_raster(tmp_path / "map.tif") == read_raster(run.folder / "prediction.tif")).all()
    renamed = [path.rename(tmp_path / f"new-{path.name}") for path in files]
    (warning,) = sf.predict(run, renamed, tmp_path / "other.tif")
    assert warning.endswith("new-z.tif, new-y.tif. In training it was: z.tif, y.tif.")


def test_a_run_that_is_stopped_at_once_replaces_no_finished_one(land, fair_run, tmp_path):
    folder, stop = shutil.copytree(fair_run.folder, tmp_path / "run"), threading.Event()
    stop.set()
    with pytest.raises(sf.InputError, match=r"earlier run .* was kept"):
        sf.train(land, folder, QUICK, overwrite=True, stop=stop)
    assert sf.open_run(folder).record == fair_run.record
