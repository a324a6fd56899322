import functools
import json
import threading

import pytest

import spatialfair_core as sf
from spatialfair_core.jobs.queue import Jobs
from spatialfair_core.store.stored_scenes import NewScene
from spatialfair_core.store.workspace import Workspace


@pytest.fixture
def workspace(workspace_folder):
    return Workspace(workspace_folder)


def uploaded(path, name=None):
    return name or path.name, path.read_bytes()


def test_an_uploaded_scene_and_its_partitionings_are_there_after_a_restart(workspace, land_files):
    image, labels = land_files
    key = workspace.add_scene(
        NewScene(
            [uploaded(image, "../../a.tif")], [uploaded(labels, "a.tif")], options={"ignore": [7]}
        )
    )
    shelf = workspace.shelf(key)
    shelf.keep("  Thirds ", [sf.Grid(shelf.frame, 1, 3)])

    reopened = Workspace(workspace.root)
    assert reopened.scene_key == key
    assert [each.value for each in reopened.scene(key).legend.classes] == [0, 200]
    assert reopened.shelf(key).by_name()["Thirds"] == sf.Grid(shelf.frame, 1, 3, title="Thirds")
    assert len(list((workspace.root / "scenes" / key).rglob("a.tif"))) == 2


def test_a_bad_upload_changes_nothing(workspace, land_files):
    key = workspace.add_scene(NewScene(land_files[:1], land_files[1:]))
    before = sorted(workspace.root.rglob("*"))
    with pytest.raises(sf.InputError, match=r"notes\.tif is not a raster"):
        workspace.add_scene(NewScene([("notes.tif", b"hello")], [uploaded(land_files[1])]))
    assert (workspace.scene_key, sorted(workspace.root.rglob("*"))) == (key, before)


def test_a_name_is_never_taken_twice_and_one_damaged_entry_hides_no_other(workspace):
    shelf = workspace.shelf("raleigh")
    for name in ("A", "B"):
        shelf.keep(name, [sf.Grid(shelf.frame, 2, 2)])
    with pytest.raises(sf.InputError, match="already called"):
        shelf.keep("A", [sf.Grid(shelf.frame, 3, 3)])
    damaged = shelf.entries()["A"].path
    damaged.write_text("{")
    assert (list(shelf.entries())[1:], shelf.damaged()) == (["B"], [damaged])


def test_a_run_from_a_newer_version_is_refused_with_the_reason(fair_run, tmp_path):
    record = json.loads((fair_run.folder / "run.json").read_text())
    (tmp_path / "run.json").write_text(json.dumps(record | {"format": 99}))
    with pytest.raises(sf.InputError, match="newer SpatialFair"):
        sf.open_run(tmp_path)


def test_a_paused_job_waits_and_stop_releases_it():
    started, go, reported = (threading.Event() for _ in range(3))

    def work(on_progress, stop):
        started.set()
        go.wait()
        on_progress(sf.Progress(0.5, "Half"))
        reported.set()
        stop.wait()

    jobs = Jobs()
    job = jobs.start("me", "Train", work)
    started.wait()
    job.pause()
    go.set()
    try:
        assert not reported.wait(0.2)
        assert job.state == "paused"
        with pytest.raises(sf.InputError, match="has not ended"):
            jobs.start("me", "Train", work)
    finally:
        jobs.cancel_all()
    assert (job.state, job.progress.stage) == ("done", "Half")


def test_a_failed_job_holds_its_cause():
    job = Jobs().start("me", "Train", lambda on_progress, stop: 1 / 0)
    job.wait()
    assert (job.state, job.error) == ("failed", "ZeroDivisionError: division by zero")


def test_jobs_queue_in_order_and_a_long_or_paused_one_gives_up_its_turn(monkeypatch):
    monkeypatch.setattr("spatialfair_core.jobs.queue.TURN_SECONDS", 0)
    jobs, go, steps = Jobs(slots=1), threading.Event(), []

    def work(name, on_progress, stop):
        go.wait()
        for _ in range(2):
            steps.append(name)
            on_progress(sf.Progress(0.5, ""))

    line = {name: jobs.start(name, "Train", functools.partial(work, name)) for name in "abcd"}
    assert [(job.state, job.place) for job in line.values()] == [
        ("running", 0),
        ("queued", 1),
        ("queued", 2),
        ("queued", 3),
    ]
    line["d"].stop()
    line["d"].wait()
    line["b"].pause()
    go.set()
    line["a"].wait()
    line["c"].wait()
    line["b"].resume()
    line["b"].wait()
    assert "".join(steps) == "abcacb"
