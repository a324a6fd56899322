"""Data: what am I looking at?"""

from collections.abc import Callable
from functools import partial

from spatialfair_core.ui import controls, layout
from spatialfair_core.ui.inputs.new_scene import load_scene
from spatialfair_core.ui.inputs.scene_view import OPEN_SCENE, TAB, open_scene
from spatialfair_core.ui.inputs.simulation import simulate

VIEWS: dict[str, Callable[[layout.Screen], None]] = {
    OPEN_SCENE: open_scene,
    "Load a map": partial(load_scene, finished=True),
    "Load an image": partial(load_scene, finished=False),
    "Simulate": simulate,
}

with layout.screen("Data") as screen:
    with screen.tools:
        view = controls.tabs(TAB, "View", list(VIEWS))
    VIEWS[view](screen)
