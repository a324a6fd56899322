"""Scenes of the paper's size and larger, tiled from a real one. Needs 5 GB of disk, and Linux.

python -m benchmarks.scale --data FOLDER
"""

import os
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import rasterio
import torch

import spatialfair_core as sf
from benchmarks.harness import base_map, data_folder, load, print_table, timed
from spatialfair_core.scenes.frame import Frame
from spatialfair_core.scenes.rasters import create_geotiff
from spatialfair_core.training.devices import single_threaded
from spatialfair_core.training.networks import classify
from tests.browser.driver import COMMAND

PAPER_SIDE, PAPER_BANDS = 4096, 10
TENFOLD_SIDE, HUNDRED_MEGAPIXELS, GIGAPIXEL = 12_953, 10_000, 31_623


def tile(path: Path, bands: np.ndarray, side: int, nodata: float) -> Path:
    frame = Frame(side, side)
    wide = bands[:, :, np.arange(side) % bands.shape[2]]
    with create_geotiff(
        path, frame, count=len(bands), dtype=bands.dtype, nodata=nodata, num_threads="all_cpus"
    ) as out:
        for rows in frame.strips(len(bands)):
            out.write(
                wide[:, np.arange(rows.start, rows.stop) % bands.shape[1]],
                window=((rows.start, rows.stop), (0, side)),
            )
    return path


def command(*arguments: object) -> tuple[float, float]:
    """Seconds and peak gigabytes. GNU time measures, since a child starts with our memory."""
    timer = ["/usr/bin/time", "-f", "%e %M", *COMMAND, *map(str, arguments)]
    seconds, kilobytes = subprocess.run(
        timer, check=True, capture_output=True, text=True
    ).stderr.split()[-2:]
    return float(seconds), int(kilobytes) / 1e6


def tiled_scene(folder: Path, scene: sf.Scene, side: int) -> tuple[Path, Path]:
    """With the paper's number of bands, the extra ones being dimmer copies."""
    bands = np.concatenate([values for _, values in scene.imagery.strips()], axis=1)
    bands = np.stack(
        [bands[at % len(bands)] // (1 + at // len(bands)) for at in range(PAPER_BANDS)]
    )
    image = tile(
        folder / f"image{side}.tif", np.nan_to_num(bands, nan=-9999).astype("int16"), side, -9999
    )
    return image, tile(folder / f"labels{side}.tif", scene.labels.classes[None], side, 255)


def training(folder: Path, scene: sf.Scene) -> list[list[str]]:
    rows, results = [], []
    for name, side in (("The paper's size", PAPER_SIDE), ("Ten times that", TENFOLD_SIDE)):
        files = tiled_scene(folder, scene, side)
        results.append(
            command(
                "train", "--image", files[0], "--labels", files[1], "--out", folder / f"run{side}"
            )
        )
        rows.append([f"{name}: `train`", f"{results[-1][0]:.0f} s, {results[-1][1]:.1f} GB"])

    files = folder / f"image{PAPER_SIDE}.tif", folder / f"labels{PAPER_SIDE}.tif"
    large, loading = timed(partial(sf.load_scene, *files))
    started = time.perf_counter()

    def stop_at_first_map(progress: sf.Progress) -> None:
        if progress.replay:
            raise TimeoutError

    try:
        sf.train(large, folder / "first", on_progress=stop_at_first_map)
    except TimeoutError:
        rows.append(
            [
                "The paper's size: loading; then to the first checkpoint",
                f"{loading:.1f} s; {time.perf_counter() - started:.1f} s",
            ]
        )

    run = sf.open_run(folder / f"run{PAPER_SIDE}")
    _, seconds = timed(partial(sf.predict, run, files[0], folder / "map.tif"))
    network, inputs, cores = (
        sf.load_model(run).network,
        torch.randn(2**20, PAPER_BANDS),
        os.cpu_count() or 1,
    )

    def forward(_: int) -> None:
        with single_threaded():
            classify(network, inputs)

    with ThreadPoolExecutor(cores) as pool:
        _, bare = timed(lambda: list(pool.map(forward, range(2 * cores))), 3)
    rate, bare_rate = (
        sf.open_run(run.folder).prediction.pixel_counts().sum() / seconds,
        2 * cores * len(inputs) / bare,
    )
    return [
        *rows,
        [
            "Prediction, against the bare network on every core",
            f"{rate / 1e6:.1f} million pixels/s, {rate / bare_rate:.0%}",
        ],
    ]


def auditing(folder: Path, scored: sf.ScoredMap) -> list[list[str]]:
    def pair(side: int) -> list[Path]:
        maps = {"map": scored.prediction, "truth": scored.labels}
        return [
            tile(folder / f"{name}{side}.tif", m.classes[None], side, 255)
            for name, m in maps.items()
        ]

    def read(files: list[Path]) -> None:
        for path in files:
            with rasterio.open(path) as dataset:
                dataset.read()

    def audit(files: list[Path], *more: str) -> tuple[float, float]:
        return command("audit", "--prediction", files[0], "--labels", files[1], *more)

    files = pair(HUNDRED_MEGAPIXELS)
    ours, reading = timed(partial(sf.score_files, *files), 5)[1], timed(partial(read, files), 5)[1]
    huge = audit(pair(GIGAPIXEL), "--no-noise-floor")
    return [
        [
            "Scoring 100 megapixels, against rasterio reading them",
            f"{ours:.2f} s, {ours / reading:.2f} times",
        ],
        ["The same with noise floors: `audit`", "{:.1f} s, {:.1f} GB".format(*audit(files))],
        ["A gigapixel: `audit --no-noise-floor`", "{:.1f} s, {:.2f} GB".format(*huge)],
        [
            "`--help`; `audit` of 500 × 500 pixels",
            f"{command('--help')[0]:.2f} s; {audit(pair(500))[0]:.2f} s",
        ],
    ]


def main() -> None:
    data = data_folder(__doc__)
    name = "crops" if data else "raleigh"
    with tempfile.TemporaryDirectory() as scratch:
        rows = auditing(Path(scratch), base_map(name, data)) + training(
            Path(scratch), load(name, data)
        )
    print_table(["What", "Measured"], rows)


if __name__ == "__main__":
    main()
