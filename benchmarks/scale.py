"""The command line and the API on small and large inputs. See speed.py."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import rasterio
import torch

import spatialfair_core as sf
from benchmarks.harness import timed
from benchmarks.large_inputs import GIGAPIXEL, HUNDRED_MEGAPIXELS, PAPER_BANDS, tiled_maps
from spatialfair_core.store.attempts import Attempts
from spatialfair_core.training.devices import single_threaded
from spatialfair_core.training.networks import classify
from tests.browser.driver import COMMAND


def command(*arguments: object) -> tuple[float, float]:
    """Seconds and peak gigabytes. GNU time measures, since a child starts with our memory."""
    timer = ["/usr/bin/time", "-f", "%e %M", *COMMAND, *map(str, arguments)]
    seconds, kilobytes = subprocess.run(
        timer, check=True, capture_output=True, text=True
    ).stderr.split()[-2:]
    return float(seconds), int(kilobytes) / 1e6


def by_command(files: tuple[Path, Path], folder: Path) -> dict[str, tuple[float, float]]:
    run = ("--run", folder / "run")
    features = {
        "train": ("--image", files[0], "--labels", files[1], "--out", folder / "run"),
        "predict": (*run, "--image", files[0], "--out", folder / "map.tif"),
        "audit": run,
        "gerrymander": (*run, "--goal", "unfairest", "--out", folder / "plan.geojson"),
        "certify": (*run, "--partitioning", "4x4"),
        "export": (*run, "--out", folder / "report.html"),
    }
    return {name: command(name, *arguments) for name, arguments in features.items()}


def by_api(files: tuple[Path, Path], folder: Path) -> dict[str, float]:
    """The features of `by_command`, each from files and with the imports done."""

    def run() -> sf.Run:
        return sf.open_run(folder / "run")

    features = {
        "train": lambda: sf.train(sf.load_scene(*files), folder / "run"),
        "predict": lambda: sf.predict(run(), files[0], folder / "map.tif"),
        "audit": lambda: sf.Auditor(run().scored_map).audit(),
        "gerrymander": lambda: sf.Gerrymander(run().scored_map).find("unfairest"),
        "certify": lambda: sf.certify_map(run(), "4x4", attempts=Attempts(folder)),
        "export": lambda: sf.report_run(run()).html(),
    }
    return {name: timed(work)[1] for name, work in features.items()}


def prediction_share(run: sf.Run, image: Path, out: Path) -> float:
    """Of the rate of the network's bare forward pass, on every core."""
    network, inputs = sf.load_model(run).network, torch.randn(2**20, PAPER_BANDS)
    cores = os.cpu_count() or 1

    def forward(_: int) -> None:
        with single_threaded():
            classify(network, inputs)

    with ThreadPoolExecutor(cores) as pool:
        _, bare = timed(lambda: list(pool.map(forward, range(2 * cores))), 3)
    _, seconds = timed(partial(sf.predict, run, image, out))
    return float(run.prediction.count() / seconds / (2 * cores * len(inputs) / bare))


def auditing(folder: Path, scored: sf.ScoredMap) -> list[list[str]]:
    def read(files: list[Path]) -> None:
        for path in files:
            with rasterio.open(path) as dataset:
                dataset.read()

    def audit(side: int, *more: str) -> tuple[float, float]:
        files = tiled_maps(folder, scored, side)
        return command("audit", "--prediction", files[0], "--labels", files[1], *more)

    files = tiled_maps(folder, scored, HUNDRED_MEGAPIXELS)
    ours, reading = (
        timed(work, 9)[1] for work in (partial(sf.score_files, *files), partial(read, files))
    )
    return [
        [
            "Scoring 100 megapixels, against rasterio reading them",
            "1.5 times",
            f"{ours / reading:.1f} times ({ours:.2f} s)",
        ],
        [
            "A gigapixel: `audit --no-noise-floor`",
            "1 GB",
            "{1:.2f} GB ({0:.1f} s)".format(*audit(GIGAPIXEL, "--no-noise-floor")),
        ],
        ["`--help`", "0.3 s", f"{command('--help')[0]:.2f} s"],
        ["`audit` of 500 × 500 pixels", "1.5 s", f"{audit(500)[0]:.2f} s"],
    ]
