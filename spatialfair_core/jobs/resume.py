"""Finishing a run, a comparison or a recommendation that was interrupted."""

import threading
from pathlib import Path
from typing import Any

from spatialfair_core.errors import InputError
from spatialfair_core.io.input_files import ChangedInputError, changed_files
from spatialfair_core.jobs.comparison import compare
from spatialfair_core.jobs.progress import OnProgress, ignore_progress
from spatialfair_core.jobs.recommendation import recommend
from spatialfair_core.jobs.training import train
from spatialfair_core.names import StrPath
from spatialfair_core.store.comparison import Comparison
from spatialfair_core.store.pending import Pending, read_pending, source_files
from spatialfair_core.store.recommendation import Recommendation
from spatialfair_core.store.run import PENDING, Run
from spatialfair_core.training.config import RunConfig


def resume(
    folder: StrPath,
    *,
    on_progress: OnProgress = ignore_progress,
    stop: threading.Event | None = None,
) -> Run | Comparison | Recommendation | None:
    """Finish the job in `folder`, and return what `train`, `compare` or `recommend` would have.

    Finished runs are kept. One that was in training goes on from its base model, and takes the
    later steps again, so the result is the one that the job would have had.
    """
    path = Path(folder).expanduser()
    if not (path / PENDING).exists():
        raise InputError(f"{path} holds no interrupted run: it has no {PENDING}.")
    pending = read_pending(path)
    # Before the scene is read, since changed files may not even load.
    inputs = source_files(pending.scene, path.resolve())
    if pending.files and (changed := changed_files(pending.files, inputs.digests)):
        raise ChangedInputError.of(changed)
    scene = pending.scene.load(path.resolve())
    protect, target = pending.partitionings.on(scene.frame)
    config = RunConfig.resolve(scene.frame, scene.legend, pending.settings, protect, target)
    if changed := pending.changes_in(Pending.of(path, scene, inputs, config)):
        raise ChangedInputError.of(changed)

    job: dict[str, Any] = {"scene": scene, "out": path, "settings": pending.settings}
    job |= {"overwrite": True, "on_progress": on_progress, "stop": stop}
    if pending.recommendation:
        return recommend(**job, **vars(pending.recommendation))
    if pending.comparison:
        return compare(**job, protect=protect, target=target, **vars(pending.comparison))
    return train(**job, protect=protect, target=target)
