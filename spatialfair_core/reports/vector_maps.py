"""Shaded partitionings as SVG paths, which stay sharp in print."""

from dataclasses import dataclass

import numpy as np
import shapely

from spatialfair_core.figures.score_layers import Shading
from spatialfair_core.partitionings.partitioning import Partitioning
from spatialfair_core.scenes.canvas import Canvas

_SIDE = 2000  # units, so that whole numbers are precise enough
_FONT_SIZE = 64  # on a map of half the page's width


@dataclass(frozen=True)
class Area:
    path: str
    fill: str | None
    tip: str
    label: str
    anchor: tuple[int, int]


@dataclass(frozen=True)
class VectorMap:
    """`frame_matrix` stretches a unit square over the whole frame, as its pictures lie."""

    title: str
    caption: str
    size: tuple[int, int]
    areas: list[Area]
    frame_matrix: tuple[float, ...]
    font_size: int


def draw_map(
    title: str, caption: str, partitioning: Partitioning, shading: Shading, *, wide: bool = False
) -> VectorMap:
    canvas, font_size = Canvas(partitioning.frame), _FONT_SIZE * (0.6 if wide else 1)
    flat = shapely.transform(canvas.to_map(partitioning.shapes()), canvas.to_plane)
    west, south, east, north = shapely.total_bounds(flat)
    scale = _SIDE / max(east - west, north - south)

    def on_page(points: np.ndarray) -> np.ndarray:
        return (points - (west, north)) * (scale, -scale)

    shapes = shapely.simplify(shapely.transform(flat, on_page), 1)
    anchors = shapely.get_coordinates(shapely.point_on_surface(shapes)).astype(int).tolist()
    areas = []
    for shape, fill, tip, label, (x, y) in zip(
        shapes, shading.fills, shading.tips, shading.labels, anchors, strict=True
    ):
        fits = shape.area > (0.5 + 0.65 * len(label)) * 1.5 * font_size**2
        areas.append(Area(_path(shape), fill, tip, label if fits else "", (x, y)))
    (left, bottom), (right, top) = on_page(canvas.to_plane(canvas.bounds)).round(1).tolist()
    size = round(scale * (east - west)), round(scale * (north - south))
    matrix = right - left, 0, 0, bottom - top, left, top
    return VectorMap(title, caption, size, areas, matrix, round(font_size))


def _path(shape: shapely.Geometry) -> str:
    rings = (shapely.get_coordinates(ring) for ring in shapely.get_rings(shapely.get_parts(shape)))
    return "".join(f"M{' '.join(map(str, ring[:-1].round().astype(int).flat))}z" for ring in rings)
