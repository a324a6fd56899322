"""Finishing a run that was interrupted."""

import threading
from pathlib import Path

from spatialfair_core.errors import InputError
from spatialfair_core.names import StrPath
from spatialfair_core.runs.interrupted import PENDING, Pending, scene_fingerprint
from spatialfair_core.runs.pipeline import train
from spatialfair_core.runs.progress import OnProgress, ignore_progress
from spatialfair_core.runs.run import Run
from spatialfair_core.runs.storage import read_document


def resume(
    folder: StrPath,
    *,
    on_progress: OnProgress = ignore_progress,
    stop: threading.Event | None = None,
) -> Run:
    """Go on from the checkpoint, which is the base model once that has converged.

    The steps after it are taken again, so the result is the one that the run would have had.
    """
    path = Path(folder).expanduser()
    if not (path / PENDING).exists():
        raise InputError(f"{path} holds no interrupted run: it has no {PENDING}.")
    pending = read_document(path / PENDING, Pending)
    scene = pending.scene.load(path.resolve())
    if scene_fingerprint(scene) != pending.labels:
        raise InputError(
            f"The files of {scene.name} have changed since the run began. Start a new one."
        )
    protect, target = pending.partitionings.on(scene.frame)
    return train(
        scene,
        path,
        pending.settings,
        protect=protect,
        target=target,
        overwrite=True,
        on_progress=on_progress,
        stop=stop,
    )
