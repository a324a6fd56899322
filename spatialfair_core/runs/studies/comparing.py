"""Running a comparison of methods."""

import itertools
import threading
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import Executor
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

from spatialfair_core.choices import COMPARED_METHODS, MethodName
from spatialfair_core.errors import InputError
from spatialfair_core.names import StrPath
from spatialfair_core.partitionings.specs import Spec
from spatialfair_core.runs.applying import load_model
from spatialfair_core.runs.findings.score_tables import to_csv
from spatialfair_core.runs.pipeline import train
from spatialfair_core.runs.progress import OnProgress, Progress, ignore_progress, part_of
from spatialfair_core.runs.run import Run
from spatialfair_core.runs.storage import check_free, write_bytes, write_document
from spatialfair_core.runs.studies.comparison import (
    COMPARISON,
    COMPARISON_TABLE,
    TITLES,
    Comparison,
    Trial,
)
from spatialfair_core.scenes.scene import Scene
from spatialfair_core.training.networks import Model
from spatialfair_core.training.plan import Plan
from spatialfair_core.training.settings import Settings
from spatialfair_core.workers import spread


def compare(
    scene: Scene,
    out: StrPath,
    settings: Settings = Settings(),  # noqa: B008 - frozen
    *,
    methods: Sequence[MethodName] = COMPARED_METHODS,
    seeds: Sequence[int] = (0, 1, 2),
    alphas: Sequence[float] = (0.01,),
    protect: Spec | Iterable[Spec] | None = None,
    target: Spec | None = None,
    overwrite: bool = False,
    executor: Executor | None = None,
    on_progress: OnProgress = ignore_progress,
    stop: threading.Event | None = None,
) -> Comparison:
    """Train every method at every α and seed. Each is saved as a run in a folder under `out`.

    The record is rewritten after each run, so a comparison that is stopped keeps those finished.
    """
    folder = Path(out).expanduser()
    queue = [
        replace(settings, seed=seed, alpha=alpha, method=method)
        for seed, alpha, method in dict.fromkeys(itertools.product(seeds, alphas, methods))
    ]
    if not queue or settings.goal == "none":
        raise InputError("A comparison needs a goal, and at least one method, seed and α.")
    plan = Plan.resolve(scene.frame, scene.legend, settings, protect, target)
    check_free([folder / COMPARISON, folder / COMPARISON_TABLE], [], overwrite)
    comparison = Comparison(
        datetime.now(UTC), scene.name, plan.score.title, settings, settings.notice, len(queue), ()
    )
    run_one = partial(_train_one, scene, folder.absolute(), plan, overwrite)
    runs = (
        spread(run_one, queue, executor)
        if executor
        else _in_turn(run_one, queue, on_progress, stop)
    )
    with closing(runs):
        for done, run in enumerate(runs, 1):
            if run.record.stopped:  # half a run would not compare with whole ones
                break
            first = all(trial.seed != run.record.settings.seed for trial in comparison.trials)
            trials = (*comparison.trials, *[Trial.of(run, base=True)] * first, Trial.of(run))
            comparison = replace(comparison, trials=trials)
            write_bytes(folder / COMPARISON_TABLE, to_csv(comparison.rows()))
            write_document(folder / COMPARISON, comparison)
            if executor:
                on_progress(Progress(done / len(queue), "Training on the cluster"))
            if stop and stop.is_set():
                break
    return comparison


def _in_turn(
    run_one: Callable[..., Run],
    queue: list[Settings],
    on_progress: OnProgress,
    stop: threading.Event | None,
) -> Generator[Run, None, None]:
    """Here a seed's base model is trained once. A worker trains the same one for itself."""
    bases: dict[int, Model] = {}
    for number, each in enumerate(queue):
        stage = f"Run {number + 1} of {len(queue)} ({TITLES[each.method]}, seed {each.seed})"
        report = part_of(on_progress, number, len(queue), stage)
        yield (run := run_one(each, base=bases.get(each.seed), on_progress=report, stop=stop))
        bases = {each.seed: load_model(run, base=True)}


def _train_one(
    scene: Scene, folder: Path, plan: Plan, overwrite: bool, settings: Settings, **options: Any
) -> Run:
    out = folder / f"{settings.method}-alpha{settings.alpha:g}-seed{settings.seed}"
    return train(
        scene,
        out,
        settings,
        protect=plan.protected,
        target=plan.target,
        overwrite=overwrite,
        **options,
    )
