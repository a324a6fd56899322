"""Strips and clusters give what one pass in memory gives."""

import json
import os
import signal
import threading

import numpy as np
import pytest
import shapely
import torch
from affine import Affine
from distributed import LocalCluster

import spatialfair_core as sf
from spatialfair_core.geometry import frame as frame_module
from spatialfair_core.geometry import regions
from spatialfair_core.jobs.queue import Jobs
from spatialfair_core.metrics import pair_counts
from spatialfair_core.workers import with_progress
from tests.support.processes import spatialfair
from tests.support.rasters import ORIGIN, drawn, lopsided_land, read_raster, write_raster

IMAGE, TRUTH = lopsided_land()
GUESS = np.array([0, 7, 200], "uint8")[np.digitize(IMAGE[0], [1100, 1300])]

pytestmark = pytest.mark.filterwarnings(
    "ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning"
)


@pytest.fixture
def narrow_strips(monkeypatch):
    monkeypatch.setattr(frame_module, "STRIP_VALUES", 2000)


@pytest.fixture(scope="module")
def workers():
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as running:
        yield running


@pytest.mark.parametrize(
    ("predicted", "profile", "options"),
    [
        (GUESS, {}, {}),
        (GUESS, {"nodata": 7}, {"ignore": [0], "score": "macro"}),
        (
            np.where(np.arange(90)[:, None] == 77, 9, GUESS.astype("int16")),
            {},
            {"score": "class:7"},
        ),
        (
            np.where(np.arange(120) < 9, -1, GUESS.astype("float32")),
            {"transform": ORIGIN @ Affine.translation(0, 0.2)},
            {},
        ),
        (GUESS + 1, {}, {"match": ["low=1,8:0,7", "high=*:*"]}),
    ],
)
def test_streamed_scores_equal_those_in_memory(
    tmp_path, narrow_strips, monkeypatch, land, predicted, profile, options
):
    files = (
        write_raster(tmp_path / "map.tif", predicted, **profile),
        write_raster(tmp_path / "truth.tif", TRUTH),
    )
    borders = ["upto:3x3", drawn(shapely.Point(50, 40).buffer(25), frame=land.frame)]
    reading = {name: value for name, value in options.items() if name != "score"}
    whole = sf.Auditor(sf.load_map(*files, **reading), options.get("score", "f1")).audit(
        borders, noise_floor=False
    )
    monkeypatch.setattr(regions, "_KEPT_PIXELS", 0)
    streamed = sf.score_files(*files, borders, **options)
    assert (streamed.scores, streamed.notes) == (whole.scores, whole.notes)


@pytest.mark.parametrize("large_cell", [0, 10**9], ids=["cell by cell", "in one piece"])
@pytest.mark.parametrize("seed", range(4))
def test_pairs_of_bytes_are_counted_as_by_hand(monkeypatch, seed, large_cell):
    monkeypatch.setattr(pair_counts, "_LARGE_CELL", large_cell)
    rng, frame, rows = np.random.default_rng(seed), frame_module.Frame(60, 47), slice(11, 38)
    first, second = rng.choice(np.array([0, 3, 255], "uint8"), (2, 27, 47), p=[0.8, 0.1, 0.1])
    grids = [sf.Grid(frame, *rng.integers(2, 7, 2).tolist()) for _ in range(2)]
    pairs, pixels = pair_counts.count_pairs(grids, rows, first, second)
    zones = [grid.zones(*np.ogrid[rows, :47]) for grid in grids]
    masks = [z == k for g, z in zip(grids, zones, strict=True) for k in range(g.rows * g.cols)]
    assert pixels[:, -1].sum() == first.size
    for (a, b), found in zip(pairs, pixels, strict=True):
        assert found.tolist() == [np.sum(m & (first == a) & (second == b)) for m in [*masks, True]]


@pytest.mark.parametrize("method", ["steer", "regional"])
def test_a_run_in_strips_scores_what_its_files_hold(
    tmp_path, narrow_strips, land, fair_run, method
):
    base = sf.load_model(fair_run, base=True)
    run = sf.train(land, tmp_path, sf.Settings(method=method, effort=0.1), protect="3x3", base=base)
    assert run.scores == run.assess("3x3")
    module = sf.load_model(run, base=method == "regional")
    plain = module(torch.from_numpy(IMAGE.reshape(len(IMAGE), -1).T).float())
    own = run.base_map if method == "regional" else run.prediction
    assert (own.values.ravel() != plain.argmax(1).numpy()).sum() <= 1


def test_reading_reports_its_progress_and_can_be_cancelled(land_files, narrow_strips):
    shares = []
    with with_progress(shares.append):
        sf.load_scene(*land_files)
    assert len(shares) > 20
    assert shares.count(1) == 2  # the labels, then the image
    with with_progress(lambda share: 1 / 0), pytest.raises(ZeroDivisionError):
        sf.load_scene(*land_files)


def test_cancelling_while_the_scene_is_mapped_saves_no_half_run(tmp_path, land, narrow_strips):
    mapping, pressed = threading.Event(), threading.Event()

    def work(on_progress, stop):
        def report(progress):
            if progress.stage.startswith("Mapping"):
                mapping.set()
                pressed.wait()
            on_progress(progress)

        sf.train(land, tmp_path, sf.Settings(goal="none"), on_progress=report, stop=stop)

    job = Jobs().start("me", "Train", work)
    mapping.wait(60)
    job.cancel()
    pressed.set()
    job.wait()
    left = {path.name for path in tmp_path.iterdir()}
    assert (job.state, left) == ("done", {"pending.json", "checkpoint.safetensors"})


def test_streaming_asks_the_same_questions(tmp_path):
    truth = write_raster(tmp_path / "truth.tif", TRUTH)
    with pytest.raises(sf.InputError, match="different legends"):
        sf.score_files(write_raster(tmp_path / "map.tif", GUESS + 1), truth)
    noise = np.random.default_rng(0).integers(200, size=TRUTH.shape, dtype="uint8")
    with pytest.raises(sf.InputError, match="measurement"):
        sf.score_files(write_raster(tmp_path / "noise.tif", noise), truth)
    with pytest.raises(sf.InputError, match="0 fills the frame"):
        sf.score_files(
            truth, write_raster(tmp_path / "framed.tif", np.pad(TRUTH[3:-3, 3:-3] + 1, 3))
        )


def test_a_cluster_counts_the_same_even_when_a_worker_is_killed(tmp_path, workers, narrow_strips):
    files = write_raster(tmp_path / "map.tif", GUESS), write_raster(tmp_path / "truth.tif", TRUTH)
    victims = [next(iter(workers.workers.values())).pid]

    def kill_one(share):
        if share > 0.1 and victims:
            os.kill(victims.pop(), signal.SIGKILL)

    with sf.cluster(workers.scheduler_address) as executor:
        remote = sf.score_files(*files, executor=executor, on_progress=kill_one)
    assert not victims
    assert remote.scores == sf.score_files(*files).scores
    arguments = ("--prediction", files[0], "--labels", files[1], "--no-noise-floor", "--json")
    done = spatialfair("audit", *arguments, "--scheduler", workers.scheduler_address)
    assert json.loads(done.stdout)["m_fair"] == remote.scores.m_fair


def test_a_damaged_file_is_bad_input_on_a_cluster_too(tmp_path, workers):
    truth = write_raster(tmp_path / "truth.tif", TRUTH)
    (tmp_path / "map.tif").write_bytes(truth.read_bytes()[:5000])
    with (
        pytest.raises(sf.InputError, match="cut short"),
        sf.cluster(workers.scheduler_address) as executor,
    ):
        sf.score_files(tmp_path / "map.tif", truth, executor=executor)


def test_a_cluster_predicts_and_compares_the_same(tmp_path, workers, land, fair_run, narrow_strips):
    question = {"methods": ["steer", "paper"], "seeds": [0], "protect": "1x4"}
    with sf.cluster(workers.scheduler_address) as executor:
        sf.predict(fair_run, land.imagery.paths, tmp_path / "map.tif", executor=executor)
        remote = sf.compare(
            land, tmp_path / "remote", sf.Settings(effort=0.1), executor=executor, **question
        )
    assert (
        read_raster(tmp_path / "map.tif") == read_raster(fair_run.folder / "prediction.tif")
    ).all()
    assert (
        remote.trials
        == sf.compare(land, tmp_path / "local", sf.Settings(effort=0.1), **question).trials
    )
