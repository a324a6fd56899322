"""Regional repair on unseen blocks, beside its controls, and how honest its scores are.

python -m benchmarks.repair --data FOLDER
"""

import itertools
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import torch
from scipy import ndimage
from sklearn.ensemble import RandomForestClassifier

import spatialfair_core as sf
from benchmarks.harness import data_folder, load, print_table, real_scenes
from benchmarks.large_inputs import PAPER_SIDE, tiled_scene
from benchmarks.scale import command
from spatialfair_core.data.layers import Layer
from spatialfair_core.data.observations import Observations
from spatialfair_core.data.split import TEST, TRAINING, VALIDATION
from spatialfair_core.io.rasters import create_geotiff
from spatialfair_core.metrics.changes import BeforeAfter
from spatialfair_core.metrics.totals import tally_batches
from spatialfair_core.training import regional
from spatialfair_core.training.steering import steer
from tests.support.finished_maps import noisy_map, unimprovable_map, write_points
from tests.support.rasters import bands_of, read_raster, write_raster

SEEDS = (0, 1, 2)
FOREST_PIXELS, POINTS = 5000, 500
TRIALS = 100
COLUMNS = ["Shortfall", "Worst", "Lose over a point", "M_fair", "Overall F1"]

Row = dict[str, float | str]


def figures(run: sf.Run, before: np.ndarray, after: np.ndarray) -> dict[str, float]:
    """Changes between two maps of positions in the legend, on a run's test pixels."""
    config, test = run.config, run.labels_of(TEST).read().where()
    batches = [test.predicting(test.pick(each).astype(np.uint8)) for each in (before, after)]
    old, new = tally_batches(config.score, config.protected, batches)
    scores = BeforeAfter(config.assess(old, old)[0], config.assess(new, old)[0])
    base, model = ([s.shortfall, s.m_fair, s.overall] for s in (scores.base, scores.model))
    shortfall, m_fair, _ = np.divide(model, base) - 1  # type: ignore[arg-type]
    changes = [
        shortfall,
        np.mean([np.nanmin(new.scores) - np.nanmin(old.scores) for old, new in scores.pairs]),
        np.mean([row["change"] < -0.01 for row in scores.rows() if row["change"] is not None]),
        m_fair,
        (scores.model.overall or 0) - (scores.base.overall or 0),
    ]
    return {name: 100 * float(change) for name, change in zip(COLUMNS, changes, strict=True)}


def smoothed(probabilities: np.ndarray) -> np.ndarray:
    """The mean over 5 × 5 pixels. A pixel's own class breaks ties."""
    return (ndimage.uniform_filter(probabilities, (1, 5, 5)) + 1e-4 * probabilities).argmax(0)


def with_offsets(run: sf.Run, probabilities: np.ndarray) -> np.ndarray:
    """An offset for each class in each cell of the finest protected grid, with a ridge of 20."""
    grid, training = run.config.protected[-1], run.labels_of(TRAINING).read().where()
    log_p, zones = np.log(probabilities + 1e-6), grid.zones(training.rows, training.cols)
    own, one_hot = training.pick(log_p).T, np.eye(len(log_p))[training.actual]
    member = np.eye(len(grid.partition_names))[zones].T
    offsets = np.zeros((len(member), len(log_p)))
    for _ in range(30):
        p = torch.from_numpy(own + offsets[zones]).softmax(1).numpy()
        step = (member @ (one_hot - p) - 20 * offsets) / (member @ (p * (1 - p)) + 20)
        offsets += step.clip(-1, 1) / 2
    everywhere = grid.zones(*np.ogrid[: run.frame.height, : run.frame.width])
    return (log_p + np.moveaxis(offsets[everywhere], 2, 0)).argmax(0)


def of_base_model(scene: sf.Scene, first: sf.Run, folder: Path) -> dict[str, dict[str, float]]:
    base, bands, before = sf.load_model(first), bands_of(scene), first.base_map.values

    def trained(**choices: object) -> np.ndarray:
        settings = replace(first.record.settings, goal="fair", **choices)  # type: ignore[arg-type]
        return sf.train(scene, folder, settings, base=base, overwrite=True).prediction.values

    with torch.no_grad():
        pixels = torch.from_numpy(bands.reshape(len(bands), -1).T)
        found = torch.cat([base(each).softmax(1) for each in pixels.split(4096)]).T.numpy()
    probabilities = found.reshape(-1, *before.shape) * ~np.isnan(bands).all(0)
    maps = {"regional": trained(method="regional")}
    maps["regional, `--no-place`"] = trained(method="regional", place=False)
    with mock.patch.object(regional, "steer", partial(steer, with_goal=False)):
        maps["regional, no fairness signal"] = trained(method="regional")
    maps["steer"] = trained(method="steer")
    maps["plain smoothing"] = smoothed(probabilities)
    maps["offsets for each partition"] = with_offsets(first, probabilities)
    return {name: figures(first, before, after) for name, after in maps.items()}


def of_forest(scene: sf.Scene, first: sf.Run, folder: Path) -> dict[str, dict[str, float]]:
    """The forest learns from training pixels, and the points are others that are not tested."""
    seed, bands, legend = first.record.settings.seed, bands_of(scene), scene.legend
    rng, present = np.random.default_rng(seed), ~np.isnan(bands).all(0)
    training, validation = (first.labels_of(each).read().where() for each in (TRAINING, VALIDATION))
    learnt, spare = np.split(rng.permutation(len(training)), [FOREST_PIXELS])
    own, pool = training.take(learnt), Observations.joined([training.take(spare), validation])
    points = Layer.of_points(scene.frame, legend, pool.take(rng.permutation(len(pool))[:POINTS]))
    forest = RandomForestClassifier(random_state=seed).fit(own.pick(bands).T, own.actual)
    probabilities = np.zeros((len(legend), *present.shape), np.float32)
    probabilities[forest.classes_[:, None], *np.nonzero(present)] = forest.predict_proba(
        bands[:, present].T
    ).T
    before, results = probabilities.argmax(0), {}
    certain = (before == np.arange(len(legend))[:, None, None]) * present.astype(np.float32)
    for kind, given in (("probabilities", probabilities), ("classes", certain)):
        with create_geotiff(
            path := folder.with_suffix(".tif"), scene.frame, count=len(given), dtype="float32"
        ) as out:
            out.write(given)
        scored = sf.load_map(path, first.folder / "labels.tif", zero_is_class=True)
        assert scored.scene
        scored = replace(scored, scene=replace(scored.scene, labels=points))
        run = sf.repair(scored, folder, sf.Settings(seed=seed), overwrite=True)
        results[f"forest's {kind}: repair"] = figures(first, before, run.prediction.values)
        results[f"forest's {kind}: plain smoothing"] = figures(first, before, smoothed(given))
    return results


def measure(data: Path | None, case: tuple[str, int]) -> list[Row]:
    name, seed = case
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as scratch:
        scene, settings = load(name, data), sf.Settings(goal="none", split="blocks", seed=seed)
        first = sf.train(scene, Path(scratch, "base"), settings)
        results = of_base_model(scene, first, Path(scratch, "run"))
        if name != "crops":  # 500 points cannot cover 35 classes
            results |= of_forest(scene, first, Path(scratch, "repair"))
    return [{"Method": method, "Scene": name, **each} for method, each in results.items()]


def honesty(case: tuple[str, int]) -> Row:
    """A repair of a simulated map from 300 points, beside its true score on every pixel."""
    kind, seed = case
    probabilities, truth = {"improvable": noisy_map, "not improvable": unimprovable_map}[kind](seed)
    with tempfile.TemporaryDirectory() as scratch:
        labels = write_points(Path(scratch, "points.geojson"), truth, 300, seed)
        scored = sf.load_map(write_raster(Path(scratch, "map.tif"), probabilities), labels)
        run = sf.repair(scored, Path(scratch, "run"), sf.Settings(seed=seed), protect="upto:3x3")
        everything = write_raster(Path(scratch, "truth.tif"), truth)
        true = sf.score_files(run.folder / "prediction.tif", everything).scores.overall or 0
        changed = read_raster(run.folder / "base.tif") != read_raster(run.folder / "prediction.tif")
        low, high = run.audit.interval or (0, 0)
    return {
        "Map": kind,
        "Changed, %": 100 * changed.any(),
        "Reported minus true F1, points": 100 * ((run.scores.model.overall or 0) - true),
        "Interval holds the true F1, %": 100 * (low <= true <= high),
    }


def timings(data: Path | None, folder: Path) -> list[list[str]]:
    """By command, from launch to exit."""
    image, labels = tiled_scene(folder, load("crops" if data else "raleigh", data), PAPER_SIDE)
    large, base = ("--labels", labels), folder / "1" / "base.tif"
    commands: dict[str, tuple[object, ...]] = {
        "`train` on the default sample": ("train", "--sample", "united-states"),
        "`train` at the paper's size": ("train", "--image", image, *large),
        "`repair` of that base map": ("repair", "--prediction", base, *large),
    }
    return [
        [name, "{:.1f} s, {:.1f} GB".format(*command(*words, "--out", folder / str(number)))]
        for number, (name, words) in enumerate(commands.items())
    ]


def show(results: pd.DataFrame, by: list[str]) -> None:
    formats = ["{:+z.1f}%", "{:+z.1f}", "{:.1f}%", "{:+z.0f}%", "{:+z.1f}"]
    means = results.groupby(by, sort=False)[COLUMNS].mean().reset_index()
    rows = [
        [
            *row[: len(by)],
            *(f.format(v).replace("-", "−") for f, v in zip(formats, row[len(by) :], strict=True)),
        ]
        for row in means.to_numpy()
    ]
    print_table([*by, *COLUMNS], rows)


def main() -> None:
    data = data_folder(__doc__)
    with ProcessPoolExecutor() as pool:
        cases = itertools.product(real_scenes(data), SEEDS)
        results = pd.DataFrame(itertools.chain(*pool.map(partial(measure, data), cases)))
        show(results, ["Method"])
        repairs = results["Method"].isin(["regional", "forest's probabilities: repair"])
        show(
            results[repairs].sort_values("Method", ascending=False, kind="stable"),
            ["Method", "Scene"],
        )
        trials = itertools.product(["improvable", "not improvable"], range(TRIALS))
        means = pd.DataFrame(pool.map(honesty, trials)).groupby("Map").mean()
    rows = [[str(kind), *(f"{value:z.1f}" for value in row)] for kind, row in means.iterrows()]
    print_table(["Map", *means.columns], rows)
    with tempfile.TemporaryDirectory() as scratch:
        print_table(["What", "Measured"], timings(data, Path(scratch)))


if __name__ == "__main__":
    main()
