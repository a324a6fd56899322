"""Comparisons and recommendations go on after any end, and compare like with like."""

import shutil
import signal
import threading

import pytest

import spatialfair_core as sf
from spatialfair_core.districts import gerrymander
from spatialfair_core.jobs.queue import JOBS
from spatialfair_core.store.run import PENDING
from spatialfair_core.store.stored_scenes import NewScene
from spatialfair_core.store.workspace import Workspace
from tests.support.processes import command
from tests.support.rasters import lopsided_land, write_raster

QUICK = sf.Settings(effort=0.02)
QUESTION = {"methods": ["steer", "paper"], "seeds": [0, 1], "protect": "1x2"}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder, (image, truth) = tmp_path_factory.mktemp("small"), lopsided_land(45, 60)
    return write_raster(folder / "image.tif", image), write_raster(folder / "truth.tif", truth)


@pytest.fixture(scope="module")
def scene(files):
    return sf.load_scene(*files)


@pytest.fixture(scope="module")
def whole(scene, tmp_path_factory):
    """The folder of a comparison that nothing interrupted."""
    sf.compare(scene, folder := tmp_path_factory.mktemp("whole"), QUICK, **QUESTION)
    return folder


def records_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("run.json")}


def stop_at(share):
    stop = threading.Event()
    return {"stop": stop, "on_progress": lambda progress: progress.share > share and stop.set()}


@pytest.mark.parametrize(
    ("ending", "again"),
    [(signal.SIGKILL, "resume"), (signal.SIGHUP, "--overwrite"), (signal.SIGINT, "as it was")],
)
def test_a_comparison_goes_on_from_its_finished_runs(files, whole, tmp_path, ending, again):
    out = tmp_path / "out"
    compare = [
        *("compare", "--image", files[0], "--labels", files[1], "--out", out, "--effort", 0.02),
        *("--method", "steer", "--method", "paper", "--seeds", 2, "--protect", "1x2"),
    ]
    ended = command(*compare, signal=ending, before="paper-*-seed1/pending.json")
    assert ended.returncode == (130 if ending == signal.SIGINT else -ending), ended.stderr
    finished = records_in(out)
    assert len(finished) == 3

    repeated = {"resume": ["resume", out], "--overwrite": [*compare, again], "as it was": compare}
    done = command(*repeated[again])
    assert done.returncode == 0, done.stderr
    assert finished.items() < records_in(out).items()  # they hold the time of their training
    assert sf.open_comparison(out).trials == sf.open_comparison(whole).trials
    assert [*out.rglob(PENDING), *out.rglob(".*")] == []


def test_a_stopped_comparison_counts_only_seeds_that_every_method_finished(scene, whole, tmp_path):
    out = shutil.copytree(whole, tmp_path / "out")
    older = records_in(out)
    stopped = sf.compare(scene, out, QUICK, overwrite=True, **QUESTION, **stop_at(0.8))
    assert (stopped.finished, stopped.seeds) == (3, [0])
    for method in stopped.methods:
        assert stopped.values(method, 0.01, lambda trial: trial.seed).tolist() == [0]
    assert "every method has finished count: 0" in stopped.coverage

    with pytest.raises(sf.InputError, match="another comparison that has not finished"):
        sf.compare(scene, out, QUICK, **QUESTION | {"seeds": [0]})
    assert sf.resume(out).seeds == [0, 1]
    assert not older.items() & records_in(out).items()  # the replaced one's runs are not taken


def test_a_request_that_cannot_be_met_leaves_nothing_to_resume(scene, tmp_path):
    with pytest.raises(sf.InputError, match="No protected partition"):
        sf.compare(scene, tmp_path / "out", QUICK, protect="20x20")
    assert not (tmp_path / "out").exists()


def test_a_recommendation_goes_on_from_its_finished_runs(land, tmp_path, monkeypatch):
    monkeypatch.setattr(gerrymander, "SEARCH_STEPS", 20)
    question = {"count": 1, "rules": sf.Rules(parts=4)}
    assert sf.recommend(land, tmp_path, QUICK, **question, **stop_at(0.35)) is None
    finished, seen = records_in(tmp_path), {}
    assert len(finished) == 2

    def look(progress):
        if progress.stage == "Attacking" and not seen:
            seen.update(records_in(tmp_path))

    assert sf.resume(tmp_path, on_progress=look).plans == ("plan-1.geojson",)
    assert finished.items() <= seen.items()
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        "plan-1.geojson",
        "recommendation.json",
    ]


def test_nothing_that_a_comparison_needs_can_be_deleted_on_its_own(files, workspace_folder):
    workspace = Workspace(workspace_folder)
    key = workspace.add_scene(NewScene(files[:1], files[1:]))
    folder = workspace.new_comparison_folder(key)
    sf.compare(workspace.scene(key), folder, QUICK, **QUESTION, **stop_at(0.4))
    assert workspace.interrupted_work() == [folder]
    (run,) = workspace.compared_run_folders()
    with pytest.raises(sf.InputError, match="belongs to a comparison"):
        workspace.delete_run(run)
    with pytest.raises(sf.InputError, match="Unfinished work still needs this scene"):
        workspace.delete_scene(key)

    job = JOBS.start(workspace, "Train", lambda _, stop: stop.wait(), needs=[run])
    try:
        with pytest.raises(sf.InputError, match="has not ended"):
            workspace.delete_result(folder, "comparison.json")
    finally:
        job.stop()
        job.wait()

    workspace.delete_unfinished(folder)
    workspace.delete_scene(key)
    assert (workspace.interrupted_work(), list(folder.rglob(PENDING))) == ([], [])
    assert "Steering" in sf.report_comparison(folder).html()
    for _ in range(2):  # as from two tabs
        workspace.delete_result(folder, "comparison.json")
    assert workspace.compared_run_folders() == []


def test_a_comparison_shows_the_runs_that_are_left(whole, tmp_path):
    out = shutil.copytree(whole, tmp_path / "out")
    comparison = sf.open_comparison(out)
    for removed, left in (("steer-*0", {"paper": 0}), ("paper-*0", {"steer": 1, "paper": 1})):
        shutil.rmtree(*out.glob(removed))
        shown = comparison.runs_to_show(out)
        assert {method: run.record.settings.seed for method, run in shown.items()} == left
        assert f"With seed {left['paper']} and" in sf.report_comparison(out).html()
