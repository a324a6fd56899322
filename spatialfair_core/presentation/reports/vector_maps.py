"""Shaded partitionings as SVG paths, which stay sharp in print."""

from dataclasses import dataclass

import numpy as np
import shapely

from spatialfair_core.geometry.canvas import Canvas
from spatialfair_core.geometry.partitioning import Partitioning
from spatialfair_core.presentation.figures.score_layers import Shading

_SIDE = 2000  # units, so that whole numbers are precise enough
_FONT, _PAGE_WIDTH, _TALLEST = 0.8, 52, 26  # in the page's rem, as in report.html


@dataclass(frozen=True)
class Area:
    path: str
    fill: str | None
    tip: str
    label: str
    name: str
    anchor: tuple[int, int]


@dataclass(frozen=True)
class VectorMap:
    """A shaded partitioning as SVG.

    `frame_matrix` stretches a unit square over the whole frame, as its pictures lie.
    """

    title: str
    caption: str
    size: tuple[int, int]
    areas: list[Area]
    frame_matrix: tuple[float, ...]
    font_size: int
    wide: bool
    marks: list[str]


def draw_map(
    title: str,
    caption: str,
    partitioning: Partitioning,
    shading: Shading,
    *,
    wide: bool = False,
    marks: Partitioning | None = None,
) -> VectorMap:
    """`marks` are outlined on top."""
    canvas = Canvas(partitioning.frame)

    def flattened(borders: Partitioning) -> np.ndarray:
        return shapely.transform(canvas.to_map(borders.shapes()), canvas.to_plane)

    flat = flattened(partitioning)
    west, south, east, north = shapely.total_bounds(flat)
    scale = _SIDE / max(east - west, north - south)
    size = round(scale * (east - west)), round(scale * (north - south))
    font_size = round(
        _FONT * max(size[0] / (_PAGE_WIDTH * (1 if wide else 0.5)), size[1] / _TALLEST)
    )

    def on_page(points: np.ndarray) -> np.ndarray:
        return (points - (west, north)) * (scale, -scale)

    shapes = shapely.simplify(shapely.transform(flat, on_page), 1)
    anchors = shapely.get_coordinates(shapely.point_on_surface(shapes)).astype(int).tolist()
    areas = []
    for shape, fill, tip, label, name, (x, y) in zip(
        shapes,
        shading.fills,
        shading.tips,
        shading.labels,
        partitioning.partition_names,
        anchors,
        strict=True,
    ):
        fits = bool(shape.area > (0.5 + 0.65 * len(label)) * 1.5 * font_size**2)
        half = 0.25 * font_size * len(name)
        room = shapely.box(x - half, y - 1.2 * font_size, x + half, y + font_size / 2)
        named = fits and bool(shapely.make_valid(shape).intersection(room).area > 0.8 * room.area)
        texts = label if fits else "", name if named else ""
        areas.append(Area(_path(shape), fill, tip, *texts, (x, y)))
    (left, bottom), (right, top) = on_page(canvas.to_plane(canvas.bounds)).round(1).tolist()
    outlines = [*map(_path, shapely.transform(flattened(marks), on_page))] if marks else []
    matrix = right - left, 0, 0, bottom - top, left, top
    return VectorMap(title, caption, size, areas, matrix, font_size, wide, outlines)


def _path(shape: shapely.Geometry) -> str:
    rings = (shapely.get_coordinates(ring) for ring in shapely.get_rings(shapely.get_parts(shape)))
    return "".join(f"M{' '.join(map(str, ring[:-1].round().astype(int).flat))}z" for ring in rings)
