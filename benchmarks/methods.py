"""Steering against the paper's methods and baselines, on test pixels.

    python -m benchmarks.methods --data FOLDER --out FOLDER

Results are kept in --out, so an interrupted benchmark goes on from where it was.
"""

import argparse
import functools
import json
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import spatialfair_core as sf
from benchmarks.harness import DATA_HELP, SAMPLES, load, print_table, real_scenes
from spatialfair_core.store.comparison import Trial

SEEDS = (0, 1, 2)
STRENGTHS = (0.25, 1.0, 4.0)
TUNED = ("paper", "reg", "adl")
TUNING_SEED = 7


@dataclass(frozen=True)
class Experiment:
    settings: sf.Settings
    methods: tuple[str, ...]
    borders: dict[str, Any] = field(default_factory=dict)


def hiding(*protect: str) -> dict[str, Any]:
    return {"target": "4x4", "protect": list(protect)}


HIDE = sf.Settings(goal="hide")
EXPERIMENTS = {
    "fair": Experiment(sf.Settings(), ("steer", *TUNED, "uniform", "score")),
    "level": Experiment(sf.Settings(goal="level"), ("steer", *TUNED)),
    "bias": Experiment(sf.Settings(goal="bias"), ("steer", *TUNED), {"target": "4x4"}),
    "hide": Experiment(HIDE, ("steer", *TUNED), hiding("3x3", "2x1", "2x2")),
    "fair, by blocks": Experiment(sf.Settings(split="blocks"), ("steer", "paper")),
    "bias in r2c2": Experiment(
        sf.Settings(goal="bias", partition="r2c2"), ("steer", "paper"), {"target": "4x4"}
    ),
    "bias in r2c2, by ascent": Experiment(
        sf.Settings(goal="bias", partition="r2c2", method="paper", ascend=True),
        ("paper",),
        {"target": "4x4"},
    ),
    "hide, 1 protected": Experiment(HIDE, ("steer",), hiding("3x3")),
    "hide, 23 protected": Experiment(HIDE, ("steer",), {"target": "4x4"}),
}


@dataclass(frozen=True)
class Case:
    experiment: str
    scene: str
    method: str
    seed: int
    strength: float = 1.0


cached_scene = functools.cache(load)


def base_folder(out: Path, scene: str, split: str, seed: int) -> Path:
    return out / f"base-{scene}-{split}-{seed}"


def train_base(out: Path, data: Path | None, key: tuple[str, Any, int]) -> None:
    name, split, seed = key
    if not (base_folder(out, *key) / "run.json").exists():
        settings = sf.Settings(goal="none", split=split, seed=seed)
        sf.train(cached_scene(name, data), base_folder(out, *key), settings, overwrite=True)


def measure(out: Path, data: Path | None, case: Case) -> dict[str, Any]:
    result = out / ("-".join(map(str, asdict(case).values())) + ".json")
    if not result.exists():
        experiment = EXPERIMENTS[case.experiment]
        chosen: dict[str, Any] = {
            "method": case.method,
            "seed": case.seed,
            "strength": case.strength,
        }
        settings = replace(experiment.settings, **chosen)
        base = sf.load_model(sf.open_run(base_folder(out, case.scene, settings.split, case.seed)))
        scene, started = cached_scene(case.scene, data), time.thread_time()
        with tempfile.TemporaryDirectory() as folder:
            run = sf.train(scene, folder, settings, base=base, **experiment.borders)
            seconds = time.thread_time() - started
            before, after = Trial.of(run, base=True), Trial.of(run)
        figures = {
            name: [getattr(before, name), getattr(after, name)]
            for name in ("overall", "m_fair", "shortfall", "worst", "target")
        }
        goals = [m.goal for m in run.record.history if m.goal is not None and m.within_alpha]
        validation = min(goals, default=np.inf)
        result.write_text(json.dumps({"seconds": seconds, "validation": validation, **figures}))
    return asdict(case) | json.loads(result.read_text())


def summarise(results: pd.DataFrame) -> pd.DataFrame:
    """Changes from the base model: relative for gaps, in points for scores."""
    changes = results[["experiment", "method", "scene", "strength", "seconds"]].copy()
    for name in ("overall", "m_fair", "shortfall", "worst", "target"):
        before, after = np.array(results[name].tolist(), float).T
        relative = name in ("m_fair", "shortfall") or ~results["experiment"].str.contains("r2c2")
        relative = False if name in ("overall", "worst") else relative
        changes[name] = 100 * np.where(relative, after / before - 1, after - before)
    return changes


def report(changes: pd.DataFrame) -> None:
    def cell(value: float, unit: str = "") -> str:
        return "" if np.isnan(value) else f"{value:+z.{0 if unit else 1}f}{unit}".replace("-", "−")

    def cells(experiment: str, group: pd.DataFrame) -> list[str]:
        mean = group.mean(numeric_only=True)
        return [
            cell(mean["shortfall"], "%"),
            cell(mean["m_fair"], "%"),
            cell(mean["target"], "" if "r2c2" in experiment else "%"),
            cell(mean["worst"]),
            f"{cell(mean['overall'])} ({cell(group['overall'].min())})",
            f"{mean['seconds']:.0f}",
        ]

    columns = ["Shortfall", "M_fair", "Target", "Worst", "Overall F1 (lowest run)", "CPU s"]
    by_method = changes.groupby(["experiment", "method", "strength"], sort=False)
    rows = [[e, m + (f" ×{s:g}" if s != 1 else ""), *cells(e, g)] for (e, m, s), g in by_method]
    print_table(["Goal", "Method", *columns], rows)
    by_scene = changes[changes["method"] == "steer"].groupby(["experiment", "scene"], sort=False)
    print_table(["Steering", "Scene", *columns], [[e, s, *cells(e, g)] for (e, s), g in by_scene])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help=DATA_HELP)
    parser.add_argument("--out", type=Path, required=True)
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    pairs = [(name, method) for name, each in EXPERIMENTS.items() for method in each.methods]

    with ProcessPoolExecutor() as pool:

        def run_all(cases: list[Case]) -> pd.DataFrame:
            bases = {(c.scene, EXPERIMENTS[c.experiment].settings.split, c.seed) for c in cases}
            list(pool.map(functools.partial(train_base, options.out, options.data), bases))
            return pd.DataFrame(
                pool.map(functools.partial(measure, options.out, options.data), cases)
            )

        # Only validation pixels choose a rival's strength.
        tuning = run_all(
            [
                Case(name, scene, method, TUNING_SEED, strength)
                for name, method in pairs
                for scene in SAMPLES
                for strength in STRENGTHS
                if method in TUNED
            ]
        )
        by_scene = tuning.groupby(["experiment", "method", "scene"])["validation"]
        ranked = tuning.assign(rank=by_scene.rank())
        ranks = ranked.groupby(["experiment", "method", "strength"])[["rank", "validation"]].mean()
        worst_first = ranks.sort_values(["rank", "validation"], ascending=False).index
        strengths = {(name, method): strength for name, method, strength in worst_first}
        cases = [
            Case(name, scene, method, seed, strengths.get((name, method), 1.0))
            for name, method in pairs
            for scene in real_scenes(options.data)
            for seed in SEEDS
        ]
        report(summarise(run_all(cases)))


if __name__ == "__main__":
    main()
