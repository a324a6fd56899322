"""From a scene to a saved run. The dashboard, the command line and the API all come here."""

import threading
import time
from collections.abc import Iterable
from contextlib import nullcontext
from functools import partial
from pathlib import Path

from spatialfair_core.data.scene import Scene
from spatialfair_core.errors import InputError
from spatialfair_core.io.border_specs import Spec
from spatialfair_core.io.input_files import ChangedInputError, InputFiles
from spatialfair_core.io.output_files import check_free, staged, write_bytes
from spatialfair_core.jobs.progress import OnProgress, Progress, ignore_progress
from spatialfair_core.names import StrPath
from spatialfair_core.store import run as files
from spatialfair_core.store.pending import (
    CHECKPOINT,
    PENDING_JSON,
    Pending,
    abandon,
    claimed,
    inputs_of,
    to_resume,
)
from spatialfair_core.store.run import PENDING, Run
from spatialfair_core.store.run_writer import describe_run, write_maps, write_results
from spatialfair_core.training.config import RunConfig
from spatialfair_core.training.devices import seeded_globally, single_threaded
from spatialfair_core.training.fixed_bases import Estimator
from spatialfair_core.training.loop import Trainer
from spatialfair_core.training.networks import Model, Network, is_built_in
from spatialfair_core.training.replay import Replay
from spatialfair_core.training.settings import Settings
from spatialfair_core.training.weights import encode_model, load_model
from spatialfair_core.workers import with_progress

_READING = "Reading the pixels"
_READING_SHARE, _TRAINING_SHARE = 0.01, 0.93
_STAGES = {
    "fair": "Lifting the poorly served partitions",
    "level": "Levelling the partitions",
    "bias": "Adding bias",
    "hide": "Hiding bias",
}


def train(
    scene: Scene,
    out: StrPath,
    settings: Settings = Settings(),  # noqa: B008 - frozen
    *,
    protect: Spec | Iterable[Spec] | None = None,
    target: Spec | None = None,
    network: Network | None = None,
    base: Network | Estimator | None = None,
    overwrite: bool = False,
    on_progress: OnProgress = ignore_progress,
    stop: threading.Event | None = None,
) -> Run:
    """Train a base model, move it towards the goal, and save the run in the folder `out`.

    `protect` and `target` are grids such as "4x4" or "upto:5x5", files of borders, or
    partitionings. `network` is your own untrained module, and `base` your own trained one: both
    map (pixels, bands) to (pixels, classes) logits, and are copied. For the method `regional`,
    `base` may also be anything with `predict_proba`. Setting `stop` ends the training early, and
    the best model so far is saved. If the same run was interrupted in `out`, it goes on from its
    checkpoint. If the scene's files change meanwhile, it ends with an error.
    """
    started, folder = time.monotonic(), Path(out).expanduser()
    config = RunConfig.resolve(scene.frame, scene.legend, settings, protect, target)
    inputs = inputs_of(scene)
    pending = Pending.of(folder, scene, inputs, config)
    earlier = to_resume(folder, pending, overwrite)
    outputs = [folder / name for name in files.RUN_FILES]
    check_free(outputs, inputs.paths, overwrite or bool(earlier))

    def report(progress: Progress) -> None:
        on_progress(progress)
        inputs.check()

    report(Progress(0, _READING))
    if earlier and network is None and base is None:
        base = _checkpoint(folder)
        if base and not earlier.files:
            base = _if_trained_on(scene, config, inputs, base, folder)
    users_module = network is not None or base is not None
    with single_threaded(), seeded_globally(settings.seed) if users_module else nullcontext():
        reading = with_progress(lambda share: report(Progress(_READING_SHARE * share, _READING)))
        with inputs.unchanged(), reading:
            trainer = Trainer(scene, config, network=network, base=base)
        with claimed(folder):
            resumable = network is None and is_built_in(trainer.base.network)
            if not (earlier and resumable):
                abandon(folder)
            if resumable:  # a user's own architecture could not be rebuilt
                if base is not None:
                    _save_checkpoint(trainer, folder)
                PENDING_JSON.write(folder / PENDING, pending)
            stopped = _drain(trainer, folder, report, stop or threading.Event())
            half_learnt = stopped and trainer.replay.history[-1].phase == "base"
            if half_learnt and (folder / files.RECORD).exists():
                raise InputError(
                    f"Stopped before the base model had converged, so the earlier run in {folder} "
                    "was kept."
                )

            def on_mapped(share: float) -> None:
                done = _TRAINING_SHARE + (0.99 - _TRAINING_SHARE) * share
                report(Progress(done, "Mapping the whole scene", trainer.replay))

            with staged(folder, last=files.RECORD) as stage, inputs.unchanged():
                scores = write_maps(stage, trainer, scene, on_mapped)
                record = describe_run(trainer, scene, scores, time.monotonic() - started, stopped)
                write_results(stage, record, trainer)
            abandon(folder)
    on_progress(Progress(1, "Saved", trainer.replay))
    return Run(folder, record)


def _checkpoint(folder: Path) -> Model | None:
    """A missing or damaged one costs only the time to train the base model again."""
    try:
        return load_model(folder / CHECKPOINT)
    except InputError:
        return None


def _if_trained_on(
    scene: Scene, config: RunConfig, inputs: InputFiles, base: Model, folder: Path
) -> Model | None:
    """For a pending.json with no fingerprints of files: a checkpoint knows its pixels' means."""
    with single_threaded():
        means = Trainer(scene, config).base.scaling.mean
    if means.shape == base.scaling.mean.shape and means.allclose(base.scaling.mean):
        return base
    began = (folder / PENDING).stat().st_mtime_ns
    if changed := [path.name for path in inputs.paths if path.stat().st_mtime_ns > began]:
        raise ChangedInputError.of(changed, "start anew in another folder")
    return None  # the split has changed, so the checkpoint has seen test pixels


def _save_checkpoint(trainer: Trainer, folder: Path) -> None:
    write_bytes(folder / CHECKPOINT, encode_model(trainer.base, len(trainer.replay.legend)))


def _drain(trainer: Trainer, folder: Path, on_progress: OnProgress, stop: threading.Event) -> bool:
    """Train until the end or until `stop`. Returns whether it was cut short."""

    def watch(replays: Iterable[Replay], stage: str) -> bool:
        for replay in replays:
            report(replay.snapshots[-1].moment.progress, stage)
            if stop.is_set():
                return True
        return False

    def report(share: float, stage: str) -> None:
        on_progress(Progress(max(_READING_SHARE, _TRAINING_SHARE * share), stage, trainer.replay))

    replay = trainer.replay
    if watch(
        trainer.base_phase(), "Scoring the map" if replay.repair else "Training the base model"
    ):
        return True
    if (folder / PENDING).exists():
        _save_checkpoint(trainer, folder)
    reading = partial(report, stage="Reading each pixel's surroundings")
    return watch(trainer.goal_phase(reading), _STAGES.get(replay.config.settings.goal, ""))
