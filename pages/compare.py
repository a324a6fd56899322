"""Compare: does the verdict depend on the borders, or on the model?"""

from spatialfair_core.ui import controls, layout, session
from spatialfair_core.ui.compare.every_grid import every_grid
from spatialfair_core.ui.compare.hot_spots import hot_spots
from spatialfair_core.ui.compare.side_by_side import side_by_side
from spatialfair_core.ui.compare.two_models import two_models
from spatialfair_core.ui.first_model import first_model
from spatialfair_core.ui.subjects import VIEW, choose_subject

VIEWS = {
    "Side by side": side_by_side,
    "Every grid": every_grid,
    "Two models": two_models,
    "Hot spots": hot_spots,
}

with layout.screen("Compare") as screen:
    with screen.tools:
        view = controls.tabs(VIEW.of("compare"), "View", list(VIEWS))
    if subject := choose_subject(screen):
        VIEWS[view](screen, subject, session.shelf().by_name())
    else:
        first_model(screen)
