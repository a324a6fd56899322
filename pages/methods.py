"""Methods: does the result depend on how the model was trained?"""

from spatialfair_core.ui import layout, session
from spatialfair_core.ui.job_controls import following
from spatialfair_core.ui.train.method_comparison import KIND, compare_methods


@following(session.job(KIND))
def page() -> None:
    with layout.screen(KIND) as screen:
        compare_methods(screen)


page()
