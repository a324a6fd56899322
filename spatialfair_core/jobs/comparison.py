"""Running a comparison of methods."""

import itertools
import threading
from collections.abc import Generator, Iterable, Sequence
from concurrent.futures import Executor
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from spatialfair_core.choices import MethodName, compared_methods
from spatialfair_core.data.scene import Scene
from spatialfair_core.errors import InputError
from spatialfair_core.io.border_specs import Spec
from spatialfair_core.io.csv_files import to_csv
from spatialfair_core.io.output_files import write_bytes
from spatialfair_core.jobs.prediction import load_model
from spatialfair_core.jobs.progress import (
    CancelledError,
    OnProgress,
    Progress,
    cancelling,
    ignore_progress,
    part_of,
)
from spatialfair_core.jobs.study import Study, studying
from spatialfair_core.names import StrPath
from spatialfair_core.store.comparison import (
    COMPARISON,
    COMPARISON_JSON,
    COMPARISON_TABLE,
    TITLES,
    Comparison,
)
from spatialfair_core.store.pending import ComparisonRequest, Pending, inputs_of
from spatialfair_core.store.run import RUN_FILES, Run
from spatialfair_core.training.config import RunConfig
from spatialfair_core.training.networks import Model
from spatialfair_core.training.settings import Settings
from spatialfair_core.workers import parallel_map


def compare(
    scene: Scene,
    out: StrPath,
    settings: Settings = Settings(),  # noqa: B008 - frozen
    *,
    methods: Sequence[MethodName] | None = None,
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

    All share each seed's split, so with `regional` among them all are judged on its blocks.
    The record is rewritten after each run, so a comparison that is stopped keeps those finished.
    If the same one was stopped or interrupted in `out`, it goes on.
    """
    folder = Path(out).expanduser()
    config = RunConfig.resolve(scene.frame, scene.legend, settings, protect, target)
    if methods is None:
        methods = compared_methods(with_regional=config.method == "regional")
    if "regional" in methods:
        regional = replace(config, settings=replace(settings, method="regional"))
        settings = replace(settings, block_size=regional.block_size(scene.labels))
    request = ComparisonRequest(tuple(methods), tuple(map(int, seeds)), tuple(map(float, alphas)))
    choices = itertools.product(request.seeds, request.alphas, request.methods)
    queue = [
        replace(settings, seed=seed, alpha=alpha, method=method)
        for seed, alpha, method in dict.fromkeys(choices)
    ]
    if not queue or settings.goal == "none":
        raise InputError("A comparison needs a goal, and at least one method, seed and α.")
    inputs = inputs_of(scene)
    pending = replace(Pending.of(folder, scene, inputs, config), comparison=request)
    run_files = (f"{_name(each)}/{name}" for each in queue for name in RUN_FILES)
    outputs = [COMPARISON, COMPARISON_TABLE, *run_files]
    with studying(scene, inputs, folder, pending, outputs, overwrite) as study:
        comparison = Comparison(
            study.started, scene.name, config.score.title, settings, settings.notice, len(queue), ()
        )
        # Half a run would not compare with whole ones, so a stop cancels it.
        report = cancelling(on_progress, stop)
        runs = (
            parallel_map(partial(_run_alone, study, config), queue, executor)
            if executor
            else _in_turn(study, config, queue, report)
        )
        with closing(runs), suppress(CancelledError):
            for run in runs:
                comparison = comparison.with_run(run)
                write_bytes(folder / COMPARISON_TABLE, to_csv(comparison.rows()))
                COMPARISON_JSON.write(folder / COMPARISON, comparison)
                if executor:
                    report(Progress(comparison.finished / len(queue), "Training on the cluster"))
        if comparison.finished == comparison.planned:
            study.end()
    return comparison


def _in_turn(
    study: Study, config: RunConfig, queue: list[Settings], on_progress: OnProgress
) -> Generator[Run, None, None]:
    """Here a seed's base model is trained once."""
    bases: dict[int, Model] = {}
    for number, each in enumerate(queue):
        stage = f"Run {number + 1} of {len(queue)} ({TITLES[each.method]}, seed {each.seed})"
        report = part_of(on_progress, number, len(queue), stage)
        base = bases.get(each.seed)
        yield (run := study.run(_name(each), each, config.protected, config.target, base, report))
        bases = {each.seed: base or load_model(run, base=True)}


def _run_alone(study: Study, config: RunConfig, settings: Settings) -> Run:
    """A worker trains its seed's base model for itself, and sends back no rasters."""
    run = study.run(_name(settings), settings, config.protected, config.target)
    return Run(run.folder, run.record)


def _name(settings: Settings) -> str:
    return f"{settings.method}-alpha{settings.alpha:g}-seed{settings.seed}"
