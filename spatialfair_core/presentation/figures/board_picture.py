"""The tour's board: what is drawn over its cells."""

import base64

import shapely

from spatialfair_core.metrics.assessment import PartitioningScores
from spatialfair_core.presentation.figures.score_layers import Shading
from spatialfair_core.presentation.lesson.board import CELL, RIGHT, SIDE, Board, cells

_SIZE = SIDE * CELL


def cell_shading(board: Board, side: int, scores: PartitioningScores) -> Shading:
    shares = {each.name: each.score for each in scores.partitions}
    pairs = list(zip(cells(board.marks), cells(board.borders[side]), strict=True))
    fills: list[str | None] = ["#9ecae1" if mark == RIGHT else "#f5b461" for mark, _ in pairs]
    tips = [
        f"{'Right' if mark == RIGHT else 'Wrong'}\nDistrict {name}: {shares[name]:.0%} right"
        for mark, name in pairs
    ]
    return Shading(fills, [""] * len(pairs), tips)


def marks_and_borders(board: Board, side: int) -> str:
    """An SVG picture, as a data URL."""
    parts = []
    for cell, (mark, name) in enumerate(
        zip(cells(board.marks), cells(board.borders[side]), strict=True)
    ):
        strokes = "M2.4 4.3l1.2 1.2 2.2-2.6" if mark == RIGHT else "M2.7 2.9l2.6 2.6m0-2.6l-2.6 2.6"
        parts.append(
            f'<g transform="translate({cell % SIDE * CELL} {cell // SIDE * CELL})">'
            f'<path d="{strokes}" stroke-width=".45"/>'
            f'<text x=".8" y="2.1" font-size="1.8" fill="#111" stroke="none">{name}</text></g>'
        )
    for ring in shapely.get_rings(shapely.get_parts(board.partitioning(side).shapes())):
        corners = " ".join(f"{value:g}" for value in shapely.get_coordinates(ring).flat)
        parts.append(f'<path d="M{corners}z" stroke-width=".55"/>')
    picture = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_SIZE} {_SIZE}" fill="none" '
        f'stroke="#111" font-family="sans-serif">{"".join(parts)}</svg>'
    )
    return f"data:image/svg+xml;base64,{base64.b64encode(picture.encode()).decode()}"
