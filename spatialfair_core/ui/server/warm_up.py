"""What the server prepares while a person reads their first page."""

import importlib
import threading
from contextlib import suppress

from spatialfair_core.errors import InputError

_PAGES = ("tour.tour", "compare.side_by_side", "inputs.new_scene", "inputs.border_tools")
_HEAVY_DELAY = 2.0


def warm_up(closing: threading.Event) -> None:
    """The pages and their scene while the browser starts, and what is heavy a little later."""
    for name in _PAGES:
        importlib.import_module(f"spatialfair_core.ui.{name}")
    for step in (_prepare_scene, _import_torch, _read_sample_table):
        if closing.wait(_HEAVY_DELAY if step is _import_torch else 0):
            return
        with suppress(InputError, OSError):  # the page that needs it says what is wrong
            step()


def _prepare_scene() -> None:
    from spatialfair_core.store.forms import read_forms
    from spatialfair_core.store.workspace import Workspace
    from spatialfair_core.ui import maps
    from spatialfair_core.ui.subjects import RUN

    workspace = Workspace.default()
    scene = workspace.scene(key := workspace.scene_key)
    maps.prepare(scene, borders := workspace.shelf(key).partitionings())
    chosen = workspace.root / str(read_forms(workspace.forms_folder(key)).get(RUN.id))
    if folders := workspace.run_folders(key):
        run = workspace.run(chosen if chosen in folders else folders[0])
        maps.ground_url(run.labels)
        _ = run.replay
        run.auditor.audit(borders, noise_floor=False)


def _import_torch() -> None:
    importlib.import_module("spatialfair_core.jobs.training")


def _read_sample_table() -> None:
    from spatialfair_core.guarantees.adult import load_adult

    load_adult()
