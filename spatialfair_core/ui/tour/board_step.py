"""Step 1: the same errors under two sets of borders."""

from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from spatialfair_core.data.class_matching import SAME
from spatialfair_core.geometry.grids import Grid
from spatialfair_core.metrics.units import points
from spatialfair_core.presentation.figures.board_picture import cell_shading, marks_and_borders
from spatialfair_core.presentation.findings.leads import GAP_MEANING, KeyFigure, Lead
from spatialfair_core.presentation.lesson import conclusions
from spatialfair_core.presentation.lesson.board import BORDERS, FRAME, SIDE, Board
from spatialfair_core.store.keys import fingerprint
from spatialfair_core.store.stored_scenes import NewScene, as_uploads
from spatialfair_core.ui import controls, layout, maps, session
from spatialfair_core.ui.state import Choice
from spatialfair_core.ui.subjects import FINISHED, RUN, SCORE, SHOWN, VIEW
from spatialfair_core.ui.tour.step import Choices, Outcome

_FLIP, _MOVE, _OWN = "Flips the cell", "Moves it to the next district", "Your own"
_BOARD, _MODE = Choice("board", shared=True), Choice("click", shared=True)
_CELLS = Grid(FRAME, SIDE, SIDE)


def draw_board(panel: DeltaGenerator) -> Outcome:
    board = _board()
    with panel:
        explanation = "A flip changes both boards. A move changes the borders of one."
        mode = controls.radio(
            _MODE, "A click on a board", (_FLIP, _MOVE), help=explanation, horizontal=True
        )

    def click(side: int, cell: int) -> None:
        _keep(_board().flipped(cell) if mode == _FLIP else _board().moved(side, cell))

    scores = [board.scores(side) for side in range(2)]
    for side, (column, own) in enumerate(zip(st.columns(2), scores, strict=True)):
        with column:
            maps.show_map(
                FRAME,
                f"board-{side}",
                partitioning=_CELLS,
                shading=cell_shading(board, side, own),
                above=[marks_and_borders(board, side)],
                height=250,
                on_click=partial(click, side),
                fixed=True,
            )
            with layout.row():
                _choose_borders(board, side)
                shares = " · ".join(f"{each.name} {each.score:.0%}" for each in own.partitions)
                st.markdown(f"Right in {shares}")
    left, right = scores
    figures = (
        KeyFigure("Average gap, left", points(left.m_fair), "points", GAP_MEANING),
        KeyFigure("Cells mapped right", f"{left.overall:.0%}", "on both boards"),
        KeyFigure("Average gap, right", points(right.m_fair), "points"),
    )
    return Outcome(Lead(conclusions.of_board(left, right), figures), partial(_hand_over, board))


def _board() -> Board:
    marks, *borders = _BOARD.get([Board().marks, *Board().borders])
    return Board(marks, tuple(borders))


def _keep(board: Board) -> None:
    _BOARD.set([board.marks, *board.borders])


def _choose_borders(board: Board, side: int) -> None:
    current = {cells: name for name, cells in BORDERS.items()}.get(board.borders[side], _OWN)
    options, key = list(dict.fromkeys([*BORDERS, current])), f"tour-borders-{side}-{current}"

    def choose() -> None:
        _keep(board.with_borders(side, BORDERS.get(st.session_state[key], board.borders[side])))

    label = f"{('Left', 'Right')[side]} borders"
    st.selectbox(
        label,
        options,
        options.index(current),
        key=key,
        help="How this side's cells are grouped.",
        on_change=choose,
        label_visibility="collapsed",
        width=170,
    )


def _hand_over(board: Board) -> Choices:
    workspace, key = session.workspace(), f"board-{fingerprint(board)}"
    borders = [each for each in map(board.partitioning, range(2)) if len(each.partition_names) > 1]
    if key not in workspace.scene_titles():
        truth, mapped = as_uploads(board.write)
        new = NewScene(mapped, truth, name="The tour's board", finished=True, matches=[SAME])
        workspace.add_scene(new, key)
        for each in borders:
            workspace.shelf(key).keep(each.name, [each])
    session.take_scene(key)
    kept = workspace.shelf(key).by_name()
    shown = [each.name for each in borders if each.name in kept]
    return {VIEW.of("compare"): "Side by side", RUN: FINISHED, SCORE: "accuracy", SHOWN: shown}
