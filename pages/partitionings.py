"""Partitionings: where are the borders?"""

from spatialfair_core.ui import controls, layout, session
from spatialfair_core.ui.inputs import border_tools
from spatialfair_core.ui.inputs.keeping import DRAW, KEPT, TOOL

TOOLS = {
    KEPT: border_tools.browse,
    "New grid": border_tools.generate,
    DRAW: border_tools.draw,
    "Upload": border_tools.upload,
}

with layout.screen("Partitionings") as screen:
    shelf = session.shelf()
    for path in shelf.damaged():
        screen.notice(f"{path} is damaged, and is not listed.")
    with screen.tools:
        tool = controls.tabs(TOOL, "Tool", list(TOOLS))
    board, panel = screen.board.columns([2, 1])
    with panel, session.showing_errors():
        TOOLS[tool](border_tools.Preview(screen, board), shelf)
