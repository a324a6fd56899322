"""Writes happen whole or not at all, whoever else is in the folder."""

import os
import signal
from pathlib import Path

import pytest

import spatialfair_core as sf
from spatialfair_core.io import staging
from spatialfair_core.io.output_files import check_free, staged, write_bytes
from tests.support.processes import command


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.mark.parametrize("before", ["map.tif", "map.tif.aux.xml"])
def test_what_a_killed_command_left_is_cleared_by_the_rerun(fair_run, land_files, tmp_path, before):
    out = tmp_path / "maps"
    predict = (
        "predict",
        "--run",
        fair_run.folder,
        "--image",
        land_files[0],
        "--out",
        out / "map.tif",
    )
    assert command(*predict, signal=signal.SIGKILL, before=before).returncode == -signal.SIGKILL
    assert any(out.glob(".staging-*"))
    assert command(*predict).returncode == 0
    assert names_in(out) == ["map.tif", "map.tif.aux.xml"]


def test_half_a_set_is_taken_back_and_other_files_stay(tmp_path, monkeypatch):
    def fail_at_the_last(source, target):
        if target.name == "guarantee.json":
            raise OSError(5, "Input/output error")
        os.rename(source, target)  # noqa: PTH104

    def write():
        with staged(tmp_path, last="guarantee.json") as stage:
            for name in ("guarantee.json", "certificate.txt"):
                (stage / name).write_text("new")

    (tmp_path / "notes.txt").write_text("mine")
    monkeypatch.setattr(Path, "replace", fail_at_the_last)
    with pytest.raises(sf.InputError, match="Input/output error"):
        write()
    assert names_in(tmp_path) == ["notes.txt"]


def test_a_folder_that_another_process_is_writing_in_is_left_alone(fair_run, tmp_path):
    (tmp_path / ".staging-site").mkdir()
    (tmp_path / ".staging-site/index.html").write_text("another program's")
    with staged(tmp_path) as stage:
        (stage / "a.zip").write_text("slow")
        export = command("export", "--run", fair_run.folder, "--out", tmp_path / "b.zip")
        check_free([tmp_path / "a.zip"], [], overwrite=False)
    assert (export.returncode, names_in(tmp_path)) == (0, [".staging-site", "a.zip", "b.zip"])


def test_a_leftover_with_no_lock_goes_if_it_holds_only_the_same_outputs(tmp_path):
    (tmp_path / ".staging-k3j2h1g0").mkdir()
    (tmp_path / ".staging-k3j2h1g0/a.zip").write_text("half")
    check_free([tmp_path / "a.zip"], [], overwrite=False)
    assert names_in(tmp_path) == []


@pytest.mark.parametrize("refusals", [2, 99])
def test_a_reader_that_has_the_file_open_is_waited_for_and_then_named(
    tmp_path, monkeypatch, refusals
):
    replace, left = Path.replace, iter(range(refusals))

    def as_on_windows(source, target):
        if next(left, None) is not None:
            raise PermissionError(13, "Access is denied")
        replace(source, target)

    write_bytes(path := tmp_path / "a.json", b"old")
    monkeypatch.setattr(Path, "replace", as_on_windows)
    monkeypatch.setattr(staging, "_RETRY_SECONDS", (0, 0, 0))
    if refusals > 3:
        with pytest.raises(sf.InputError, match="Close any program"):
            write_bytes(path, b"new")
    else:
        write_bytes(path, b"new")
    assert path.read_bytes() == (b"old" if refusals > 3 else b"new")


def test_the_folder_is_on_disk_before_and_after_the_marker_arrives(tmp_path, monkeypatch):
    synced = []

    def note(descriptor):
        if os.path.samestat(os.fstat(descriptor), tmp_path.stat()):
            synced.append([name for name in names_in(tmp_path) if not name.startswith(".")])

    monkeypatch.setattr(os, "fsync", note)
    with staged(tmp_path, last="a.json") as stage:
        for name in ("a.json", "b.tif"):
            (stage / name).touch()
    assert synced == [[], ["b.tif"], ["a.json", "b.tif"]]
