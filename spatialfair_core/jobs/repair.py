"""From a finished map to a repaired one, saved as a run."""

import math
import threading
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from spatialfair_core.data.finished_maps import load_map
from spatialfair_core.data.scene import Scene
from spatialfair_core.data.scored_map import ScoredMap
from spatialfair_core.errors import InputError
from spatialfair_core.io.border_specs import Spec
from spatialfair_core.jobs.progress import OnProgress, ignore_progress
from spatialfair_core.jobs.training import train
from spatialfair_core.names import StrPath
from spatialfair_core.store.run import LABELS, Run, open_run
from spatialfair_core.training.settings import Settings


def repair(
    scored: ScoredMap,
    out: StrPath,
    settings: Settings = Settings(),  # noqa: B008 - frozen
    *,
    protect: Spec | Iterable[Spec] | None = None,
    overwrite: bool = False,
    on_progress: OnProgress = ignore_progress,
    stop: threading.Event | None = None,
) -> Run:
    """Correct a finished map from its labels, and save the result as a run in the folder `out`.

    `scored` is from `load_map`, or is a run's `scored_map`. The repair needs no image. Where labels
    are few, all of them are used, and the scores are cross-validated by blocks. If it does not
    help, the run's `prediction` is the map as it was.
    """
    if settings.goal != "fair" or settings.method not in ("auto", "regional"):
        raise InputError("A finished map is repaired for the goal fair, by the method regional.")
    return train(
        _scene_of(scored),
        out,
        replace(settings, method="regional"),
        protect=protect,
        overwrite=overwrite,
        on_progress=on_progress,
        stop=stop,
    )


def _scene_of(scored: ScoredMap) -> Scene:
    if scored.origin.run:
        return _of_run(scored, open_run(scored.origin.run))
    if scored.scene is None:
        raise InputError("Only a map of classes or of their probabilities can be repaired.")
    return scored.scene


def _of_run(scored: ScoredMap, run: Run) -> Scene:
    """Only its test pixels are labels here, since its model has learnt from the others."""
    if run.record.cross_validated:
        raise InputError("This run has learnt from all of its labels. Repair its original map.")
    classes = run.record.scene.legend.values
    files = run.folder / scored.origin.maps[0], run.folder / LABELS
    loaded = load_map(*files, match=["same"], is_class=classes, zero_is_class=True)
    assert loaded.scene
    labels = scored.labels.with_legend(loaded.legend)
    return replace(
        loaded.scene,
        name=scored.origin.name,
        labels=labels,
        labels_path=Path(run.record.scene.labels),
        masked={"Not scored": math.prod(labels.frame.shape) - labels.pixel_count()},
        origin=scored.origin,
    )
