"""Runs: what did I do?"""

from spatialfair_core.ui import layout
from spatialfair_core.ui.train.saved_runs import saved_runs

with layout.screen("Runs") as screen:
    saved_runs(screen)
