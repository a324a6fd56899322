"""SpatialFair's Python API. Each name is imported when it is first used, as torch is slow to."""

import importlib
from typing import TYPE_CHECKING, Any

_HOMES = {
    "Assessment": "audit.assessment",
    "Grid": "partitionings.grids",
    "InputError": "errors",
    "Progress": "runs.progress",
    "Run": "runs.run",
    "Scene": "scenes.scene",
    "Settings": "training.settings",
    "caveats": "runs.findings",
    "headline": "runs.findings",
    "load_sample": "scenes.samples",
    "load_scene": "scenes.scene",
    "open_run": "runs.run",
    "read_borders": "partitionings.border_files",
    "train": "runs.pipeline",
}
__all__ = list(_HOMES)

if TYPE_CHECKING:
    from spatialfair_core.audit.assessment import Assessment as Assessment
    from spatialfair_core.errors import InputError as InputError
    from spatialfair_core.partitionings.border_files import read_borders as read_borders
    from spatialfair_core.partitionings.grids import Grid as Grid
    from spatialfair_core.runs.findings import caveats as caveats
    from spatialfair_core.runs.findings import headline as headline
    from spatialfair_core.runs.pipeline import train as train
    from spatialfair_core.runs.progress import Progress as Progress
    from spatialfair_core.runs.run import Run as Run
    from spatialfair_core.runs.run import open_run as open_run
    from spatialfair_core.scenes.samples import load_sample as load_sample
    from spatialfair_core.scenes.scene import Scene as Scene
    from spatialfair_core.scenes.scene import load_scene as load_scene
    from spatialfair_core.training.settings import Settings as Settings
else:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
