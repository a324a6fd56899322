"""Real processes are killed, and real writes fail."""

import shutil
import signal
import threading
import zipfile
from pathlib import Path

import pytest

import spatialfair_core as sf
from spatialfair_core.jobs.queue import Jobs
from spatialfair_core.store.attempts import ATTEMPT_JSON, PlannedTest
from spatialfair_core.store.pending import CHECKPOINT, is_interrupted
from spatialfair_core.store.run_copies import pack_run
from spatialfair_core.store.workspace import Workspace
from tests.support.processes import command

STORED = Path(__file__).parents[1] / "stored"


def like_the_fair_run(land_files, out):
    image, labels = land_files
    settings = ["--protect", "1x4", "--protect", "2x2", "--effort", "0.3", "--alpha", "0.03"]
    return ["train", "--image", image, "--labels", labels, "--out", out, *settings]


def same_result(folder, run):
    names = ("prediction.tif", "model.safetensors", "scores.csv")
    return all((folder / name).read_bytes() == (run.folder / name).read_bytes() for name in names)


@pytest.mark.parametrize(
    ("ending", "before"),
    [(signal.SIGKILL, CHECKPOINT), (signal.SIGTERM, "*.tif"), (signal.SIGKILL, "run.json")],
)
def test_a_killed_run_resumes_to_the_same_result(land_files, fair_run, tmp_path, ending, before):
    out = tmp_path / "run"
    killed = command(*like_the_fair_run(land_files, out), signal=ending, before=before)
    assert (killed.returncode, is_interrupted(out)) == (-ending, True)
    assert "interrupted" in command("audit", "--run", out).stderr
    resumed = command("resume", out)
    assert resumed.returncode == 0, resumed.stderr
    assert {path.name for path in out.iterdir()} == {
        path.name for path in fair_run.folder.iterdir()
    }
    assert same_result(out, fair_run)


def test_a_run_that_a_closing_server_ends_goes_on_from_the_base_that_it_was_given(
    land, fair_run, tmp_path
):
    jobs, training, base = Jobs(), threading.Event(), sf.load_model(fair_run, base=True)

    def work(on_progress, stop):
        def report(progress):
            if progress.replay:
                training.set()
                stop.wait()
            on_progress(progress)

        sf.train(land, tmp_path, sf.Settings(effort=0.02), base=base, on_progress=report, stop=stop)

    jobs.start("me", "Train", work)
    try:
        assert training.wait(120)
        assert not is_interrupted(tmp_path)
    finally:
        jobs.cancel_all()
    run = sf.resume(tmp_path)
    assert not run.record.stopped
    assert (run.base_map.values == fair_run.base_map.values).all()


@pytest.mark.parametrize("room", [400, 50_000])
def test_a_full_disk_is_named_and_costs_no_finished_run(land_files, fair_run, tmp_path, room):
    out = shutil.copytree(fair_run.folder, tmp_path / "run")
    done = command(*like_the_fair_run(land_files, out), "--overwrite", "--seed", 1, file_size=room)
    assert (done.returncode, "Cannot write to" in done.stderr) == (2, True), done.stderr
    sf.open_run(out).check()
    assert same_result(out, fair_run)


@pytest.mark.parametrize("room", [400, 100_000])
def test_a_full_temporary_folder_is_named(fair_run, tmp_path, room):
    export = "export", "--run", fair_run.folder, "--partitioning", "upto:3x3"
    done = command(*export, "--out", tmp_path / "a.gpkg", file_size=room)
    assert (done.returncode, "temporary folder" in done.stderr) == (2, True), done.stderr
    assert not (tmp_path / "a.gpkg").exists()


def test_two_runs_cannot_share_a_folder(land, tmp_path):
    def intrude(progress):
        if progress.replay and len(progress.replay.snapshots) == 1:
            sf.train(land, tmp_path, overwrite=True)

    with pytest.raises(sf.InputError, match="Another run is training"):
        sf.train(land, tmp_path, on_progress=intrude)


def test_an_exported_run_opens_elsewhere_and_a_damaged_one_hides_no_other(
    fair_run, workspace_folder, tmp_path
):
    assert command("export", "--run", fair_run.folder, "--out", tmp_path / "a.zip").returncode == 0
    assert sf.open_run(tmp_path / "a.zip").assess("3x3") == fair_run.assess("3x3")

    workspace = Workspace(workspace_folder)
    first, second = (workspace.import_run("a.zip", pack_run(fair_run)) for _ in range(2))
    (second / "run.json").write_text("{")
    assert workspace.run_folders() == [second, first]
    workspace.run(first).check()

    with zipfile.ZipFile(tmp_path / "part.zip", "w") as archive:
        archive.write(fair_run.folder / "run.json", "run.json")
    for content in (b"text", (tmp_path / "part.zip").read_bytes()):
        with pytest.raises(sf.InputError):
            workspace.import_run("a.zip", content)
    assert len(workspace.run_folders()) == 2


def test_a_workspace_in_format_1_opens_whole(tmp_path):
    """Never regenerate this fixture: it stands for what users have stored."""
    with zipfile.ZipFile(STORED / "workspace-format-1.zip") as archive:
        archive.extractall(tmp_path / "old")
    workspace = Workspace(tmp_path / "old")
    key = workspace.scene_key
    scene, shelf = workspace.scene(key), workspace.shelf(key)
    assert (scene.name, scene.pixels, scene.legend[1].name) == ("Stored land", 45 * 60, "Forêt")
    assert [getattr(workspace.scene(each), "rival", None) for each in workspace.scene_titles()] == [
        None
    ] * 5
    assert list(shelf.entries())[1:] == ["Shifted", "Drawn"]
    assert shelf.entries()["Drawn"].partitionings[0].partition_names == ("Shape 1", "elsewhere")
    assert len(shelf.draft().drawing) == 1

    run = workspace.run(workspace.run_folders(key)[0])
    run.check()
    assert "Stored land" in sf.report_run(run).html()
    assert run.assess(run.config.protected).model.m_fair == pytest.approx(run.scores.model.m_fair)
    sf.predict(run, scene.imagery.paths, tmp_path / "map.tif")
    assert (
        sf.Auditor(sf.load_map(tmp_path / "map.tif", run.folder / "prediction.tif"))
        .audit("1x2")
        .scores.overall
        > 0.999
    )
    (interrupted,) = workspace.interrupted_runs()
    assert [m.phase for m in sf.resume(interrupted).record.history].count("base") == 1
    (comparison,) = map(sf.open_comparison, workspace.comparison_folders(key))
    assert comparison.methods == ["base", "paper"]
    guarantee = sf.open_guarantee(workspace.guarantee_folders("tables")[0])
    assert guarantee.certificate.certified
    assert guarantee.model.predict(sf.load_adult()).any()
    (data,) = workspace.attempts.folder.iterdir()
    assert workspace.attempts.spend(PlannedTest(data.name, "another", 0.01, False)).number == 2
    recorded = sorted(map(ATTEMPT_JSON.read, data.glob("*.json")), key=lambda each: each.number)
    assert [each.delta for each in recorded] == [0.05, 0.01]


def test_an_interrupted_run_is_finished_by_the_same_request_and_kept_from_another(
    land, fair_run, tmp_path
):
    request = land, tmp_path, fair_run.record.settings

    def crash(progress):
        if progress.share > 0.5:
            raise MemoryError

    with pytest.raises(MemoryError):
        sf.train(*request, protect=["1x4", "2x2"], on_progress=crash)
    with pytest.raises(sf.InputError, match="has not finished"):
        sf.train(*request)
    run = sf.train(*request, protect=["1x4", "2x2"])
    assert [moment.phase for moment in run.record.history].count("base") == 1
    assert same_result(tmp_path, fair_run)
