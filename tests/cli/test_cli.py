import os
import signal
import subprocess
import sys

import pytest

import spatialfair_core as sf
from tests.browser.driver import COMMAND
from tests.support.processes import command, spatialfair


def test_the_command_line_and_the_api_give_the_same_run(fair_run, land_files, tmp_path):
    image, labels = land_files
    done = spatialfair(
        *("train", "--image", image, "--labels", labels, "--out", tmp_path),
        *("--protect", "1x4", "--protect", "2x2", "--effort", 0.3, "--alpha", 0.03),
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith(sf.headline(fair_run))
    assert "Training the base model" in done.stderr
    for name in ("prediction.tif", "split.tif", "model.safetensors", "scores.csv"):
        assert (tmp_path / name).read_bytes() == (fair_run.folder / name).read_bytes()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--image", __file__, "--labels", __file__], "test_cli.py is not a raster"),
        (["--sample", "atlantis"], "no sample 'atlantis'"),
        (["--sample", "raleigh", "--protect", "big"], "neither a grid nor a file"),
        (["--image", __file__], "both --image and --labels"),
    ],
)
def test_bad_input_exits_with_2_and_writes_nothing(tmp_path, arguments, message):
    done = command("train", "--out", tmp_path / "run", *arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
    assert "Traceback" not in done.stderr
    assert not (tmp_path / "run").exists()


def test_ctrl_c_saves_the_best_model_so_far(land_files, tmp_path):
    train = "train", "--image", land_files[0], "--labels", land_files[1], "--out", tmp_path
    done = command(*train, signal=signal.SIGINT, before="checkpoint.safetensors")
    assert (done.returncode, "Traceback" in done.stderr) == (130, False)
    assert sf.open_run(tmp_path).record.stopped


@pytest.mark.parametrize("option", ["--run", "--out"])
def test_a_path_that_the_system_refuses_is_bad_input(fair_run, tmp_path, option):
    paths = {"--run": fair_run.folder, "--out": tmp_path / "a.zip"}
    paths[option] = tmp_path / ("long" * 100) / "a.zip"
    done = command("export", "--run", paths["--run"], "--out", paths["--out"])
    assert (done.returncode, "too long" in done.stderr) == (2, True), done.stderr


def test_output_survives_a_windows_code_page():
    done = subprocess.run(
        [*COMMAND, "certify", "--help"],
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
        capture_output=True,
        encoding="cp1252",
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert "--epsilon" in done.stdout


def test_help_imports_nothing_heavy():
    script = (
        "import sys, spatialfair_core.cli; print({'torch', 'numpy', 'streamlit'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
