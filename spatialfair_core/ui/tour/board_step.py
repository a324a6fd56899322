"""Step 1: the same errors under two sets of borders."""

from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from spatialfair_core.data.class_matching import SAME
from spatialfair_core.geometry.grids import Grid
from spatialfair_core.metrics.units import points
from spatialfair_core.presentation.figures.board_picture import cell_shading, marks_and_borders
from spatialfair_core.presentation.lesson import conclusions
from spatialfair_core.presentation.lesson.board import BORDERS, FRAME, SIDE, Board
from spatialfair_core.store.keys import fingerprint
from spatialfair_core.store.stored_scenes import NewScene, as_uploads
from spatialfair_core.ui import maps, session
from spatialfair_core.ui.compare.shared import preset_side_by_side
from spatialfair_core.ui.tour.step import Outcome

_BOARD, _FLIP, _MOVE, _OWN = (
    "tour-board",
    "Flips the cell",
    "Moves it to the next district",
    "Your own",
)
_CELLS = Grid(FRAME, SIDE, SIDE)


def draw_board(controls: DeltaGenerator) -> Outcome:
    board: Board = st.session_state.setdefault(_BOARD, Board())
    mode = controls.radio(
        "A click on a board",
        (_FLIP, _MOVE),
        key="tour-click",
        help="A flip changes both boards. A move changes the borders of one.",
    )

    def click(side: int, cell: int) -> None:
        before: Board = st.session_state[_BOARD]
        st.session_state[_BOARD] = (
            before.flipped(cell) if mode == _FLIP else before.moved(side, cell)
        )

    scores = [board.scores(side) for side in range(2)]
    for side, (column, own) in enumerate(zip(st.columns(2), scores, strict=True)):
        with column:
            _choose_borders(board, side)
            maps.show_map(
                FRAME,
                f"board-{side}",
                partitioning=_CELLS,
                shading=cell_shading(board, side, own),
                above=[marks_and_borders(board, side)],
                height=270,
                on_click=partial(click, side),
                fixed=True,
            )
            shares = " · ".join(f"{each.name} {each.score:.0%}" for each in own.partitions)
            st.markdown(
                f"Right in {shares}; overall {own.overall:.0%}  \n**Average gap: "
                f"{points(own.m_fair)} points**"
            )
    return Outcome(conclusions.of_board(*scores), partial(_hand_over, board))


def _choose_borders(board: Board, side: int) -> None:
    key, names = f"tour-borders-{side}", {layout: name for name, layout in BORDERS.items()}

    def choose() -> None:
        layout = BORDERS.get(st.session_state[key], board.borders[side])
        st.session_state[_BOARD] = board.with_borders(side, layout)

    st.session_state[key] = current = names.get(board.borders[side], _OWN)
    st.selectbox(
        f"{('Left', 'Right')[side]} borders",
        list(dict.fromkeys([*BORDERS, current])),
        key=key,
        on_change=choose,
        help="How the sixteen cells are grouped into districts.",
    )


def _hand_over(board: Board) -> None:
    workspace, key = session.workspace(), f"board-{fingerprint(board)}"
    borders = [each for each in map(board.partitioning, range(2)) if len(each.partition_names) > 1]
    if key not in workspace.scene_titles():
        truth, mapped = as_uploads(board.write)
        new = NewScene(mapped, truth, name="The tour's board", finished=True, matches=[SAME])
        workspace.add_scene(new, key)
        for each in borders:
            workspace.shelf(key).keep(each.name, [each])
    workspace.select_scene(key)
    kept = workspace.shelf(key).by_name()
    preset_side_by_side([each.name for each in borders if each.name in kept])
