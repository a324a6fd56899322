"""Guarantee: will it stay fair when the population changes?"""

from spatialfair_core.ui import controls, layout
from spatialfair_core.ui.guarantee.map_view import map_view
from spatialfair_core.ui.guarantee.table_view import table_view
from spatialfair_core.ui.subjects import VIEW

VIEWS = {"A table": table_view, "A map": map_view}

with layout.screen("Guarantee") as screen:
    with screen.tools:
        view = controls.tabs(VIEW.of("guarantee"), "What to certify", list(VIEWS))
    VIEWS[view](screen)
