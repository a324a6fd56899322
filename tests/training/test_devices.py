"""A GPU takes the same steps as the CPU, and a missing one is reported."""

import numpy as np
import pytest
import torch

import spatialfair_core as sf
from spatialfair_core.training import base_model, regional, steering
from spatialfair_core.training.config import RunConfig
from spatialfair_core.training.devices import single_threaded
from spatialfair_core.training.loop import Trainer
from tests.support.processes import spatialfair
from tests.support.rasters import read_raster
from tests.support.simulated_gpu import SimulatedGpu

RELABEL = {"goal": "hide", "partition": "r1c4", "relabel": "7=200"}


def predictions(land, settings):
    target = "1x4" if settings.attacks else None
    with single_threaded():
        *_, replay = Trainer(
            land, RunConfig.resolve(land.frame, land.legend, settings, "2x2", target)
        )
    return np.array([snapshot.predicted for snapshot in replay.snapshots])


@pytest.mark.parametrize(
    "options", [{}, RELABEL, *({"method": m} for m in ("steer", "paper", "reg", "adl"))], ids=str
)
def test_replayed_graphs_on_a_strict_device_match_the_cpu(land, monkeypatch, options):
    monkeypatch.setattr(base_model, "MAX_STEPS", 50)
    monkeypatch.setattr(steering, "REPRICE_STEPS", 8)
    monkeypatch.setattr(regional, "MANY_LABELS", 0)
    replayed = options.get("method", "steer") == "steer"
    settings = sf.Settings(effort=0.04 if replayed else 0.005, **options)
    expected = predictions(land, settings)
    with SimulatedGpu() as gpu:
        gpu.install(monkeypatch)
        found = predictions(land, settings)
    assert gpu.replays > (70 if replayed else 30)
    assert (expected[0] != expected[-1]).mean() > 0.05
    assert (found != expected).mean() < 0.001


@pytest.mark.skipif(torch.cuda.is_available(), reason="There is a GPU.")
def test_asking_for_a_missing_gpu_is_bad_input(tmp_path):
    done = spatialfair("train", "--sample", "farmland", "--device", "cuda", "--out", tmp_path / "r")
    assert (done.returncode, "The GPU cannot be used" in done.stderr) == (2, True)
    assert not (tmp_path / "r").exists()


@pytest.mark.skipif(not torch.cuda.is_available(), reason="There is no GPU.")
@pytest.mark.parametrize("model", ["dnn", "lstm"])
def test_a_real_gpu_trains_as_well_as_the_cpu(land, tmp_path, model):
    cpu, gpu = (
        sf.train(land, tmp_path / name, sf.Settings(model=model, device=name), protect="1x4")
        for name in ("cpu", "cuda")
    )
    assert gpu.scores.model.overall == pytest.approx(cpu.scores.model.overall, abs=0.01)
    assert gpu.scores.model.m_fair == pytest.approx(cpu.scores.model.m_fair, abs=0.01)
    sf.predict(gpu, land.imagery.paths, tmp_path / "map.tif", device="cpu")
    maps = read_raster(tmp_path / "map.tif"), read_raster(gpu.folder / "prediction.tif")
    assert (maps[0] != maps[1]).mean() < 0.001
