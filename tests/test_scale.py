"""Strips and clusters give what one pass in memory gives."""

import json
import os
import signal

import numpy as np
import pytest
import shapely
from affine import Affine
from distributed import LocalCluster

import spatialfair_core as sf
from spatialfair_core.partitionings import regions
from spatialfair_core.scenes import frame as frame_module
from tests.rasters import ORIGIN, lopsided_land, read_raster, write_raster
from tests.test_cli import spatialfair
from tests.test_partitionings import drawn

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
    assert sf.score_files(*files, borders, **options).scores == whole.scores


def test_streaming_asks_the_same_questions(tmp_path):
    truth = write_raster(tmp_path / "truth.tif", TRUTH)
    with pytest.raises(sf.InputError, match="different legends"):
        sf.score_files(write_raster(tmp_path / "map.tif", GUESS + 1), truth)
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
