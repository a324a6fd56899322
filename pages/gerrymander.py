"""Gerrymander: how fair or unfair can borders alone make this model look?"""

from spatialfair_core.ui import controls, layout, session
from spatialfair_core.ui.gerrymander import (
    challenge_view,
    protection_view,
    search_form,
    search_view,
)
from spatialfair_core.ui.job_controls import following
from spatialfair_core.ui.subjects import VIEW

VIEWS = {
    "Search": search_view.search,
    "Beat the search": challenge_view.challenge,
    "What to protect": protection_view.recommend,
}


@following(session.job(search_form.KIND))
def page() -> None:
    with layout.screen("Gerrymander") as screen:
        with screen.tools:
            view = controls.tabs(VIEW.of("gerrymander"), "View", list(VIEWS))
        VIEWS[view](screen)


page()
