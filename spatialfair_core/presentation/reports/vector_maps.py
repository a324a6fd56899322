"""Shaded partitionings as SVG: paths that stay sharp in print or, past a size, a picture."""

import io
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import shapely
from affine import Affine
from PIL import Image, ImageColor
from rasterio.features import rasterize

from spatialfair_core.geometry.canvas import Canvas
from spatialfair_core.geometry.partitioning import Partitioning
from spatialfair_core.presentation.figures.score_layers import Shading

Width = Literal["whole", "half", "third"]

_SIDE = 2000  # units, so that whole numbers are precise enough
_FONT, _PAGE_WIDTH, _TALLEST = 0.8, 52, 26  # in the page's rem, as in report.html
_SHARES = {"whole": 1, "half": 1 / 2, "third": 1 / 3}
# For a map as wide as the page. Both shrink with its area, which bounds the whole report.
_MOST_BYTES, _PICTURE_SIDE = 150_000, 1000
_VERTEX_BYTES, _AREA_BYTES = 9, 50
_LEFT_OUT, _BORDER = "#ffffff", (110, 110, 110, 255)


@dataclass(frozen=True)
class Area:
    path: str
    fill: str | None
    tip: str


@dataclass(frozen=True)
class Label:
    score: str
    name: str
    anchor: tuple[int, int]


@dataclass(frozen=True)
class VectorMap:
    """A shaded partitioning as SVG. It has `areas` or, where those would be too large, a `picture`.

    `frame_matrix` stretches a unit square over the whole frame, as its pictures lie.
    """

    title: str
    caption: str
    size: tuple[int, int]
    labels: list[Label]
    frame_matrix: tuple[float, ...]
    font_size: int
    width: Width
    marks: list[str]
    areas: tuple[Area, ...] = ()
    picture: bytes | None = None


def draw_map(
    title: str,
    caption: str,
    partitioning: Partitioning,
    shading: Shading,
    *,
    width: Width = "half",
    marks: Partitioning | None = None,
) -> VectorMap:
    """`marks` are outlined on top."""
    canvas, share = Canvas(partitioning.frame), _SHARES[width]

    def flattened(borders: Partitioning) -> np.ndarray:
        return shapely.transform(canvas.to_map(borders.shapes()), canvas.to_plane)

    flat = flattened(partitioning)
    west, south, east, north = shapely.total_bounds(flat)
    scale = _SIDE / max(east - west, north - south)
    size = round(scale * (east - west)), round(scale * (north - south))
    font_size = round(_FONT * max(size[0] / (_PAGE_WIDTH * share), size[1] / _TALLEST))

    def on_page(points: np.ndarray) -> np.ndarray:
        return (points - (west, north)) * (scale, -scale)

    shapes = shapely.simplify(shapely.transform(flat, on_page), 1 / share)
    texts = zip(shapes, shading.labels, partitioning.partition_names, strict=True)
    labels = [each for shape, text, name in texts if (each := _label(shape, text, name, font_size))]
    (left, bottom), (right, top) = on_page(canvas.to_plane(canvas.bounds)).round(1).tolist()
    outlines = shapely.simplify(shapely.transform(flattened(marks), on_page), 1) if marks else []
    matrix = right - left, 0, 0, bottom - top, left, top
    drawn = VectorMap(
        title, caption, size, labels, matrix, font_size, width, [*map(_path, outlines)]
    )
    tips = [""] * len(shapes) if width == "third" else shading.tips
    weight = _VERTEX_BYTES * shapely.get_num_coordinates(shapes).sum()
    if weight + sum(_AREA_BYTES + len(each.encode()) for each in tips) > _MOST_BYTES * share**2:
        return replace(drawn, picture=_picture(shapes, shading.fills, size, share))
    return replace(drawn, areas=tuple(map(Area, map(_path, shapes), shading.fills, tips)))


def _label(shape: shapely.Geometry, text: str, name: str, font_size: int) -> Label | None:
    """None where the score does not fit. The name is left out where only that does not."""
    if not text or shape.area <= (0.5 + 0.65 * len(text)) * 1.5 * font_size**2:
        return None
    x, y = shapely.get_coordinates(shape.point_on_surface())[0].astype(int).tolist()
    half = 0.25 * font_size * len(name)
    room = shapely.box(x - half, y - 1.2 * font_size, x + half, y + font_size / 2)
    named = shapely.make_valid(shape).intersection(room).area > 0.8 * room.area
    return Label(text, name if named else "", (x, y))


def _picture(
    shapes: np.ndarray, fills: list[str | None], size: tuple[int, int], share: float
) -> bytes:
    step = _SIDE / (_PICTURE_SIDE * share)
    numbered = [(shape, at) for at, shape in enumerate(shapes, 1) if not shape.is_empty]
    shape = max(1, round(size[1] / step)), max(1, round(size[0] / step))
    zones = rasterize(numbered, shape, transform=Affine.scale(step), dtype="int32")
    colours = [
        (255, 255, 255, 0),
        *((*ImageColor.getrgb(each or _LEFT_OUT), 255) for each in fills),
    ]
    rgba = np.array(colours, np.uint8)[zones]
    border = (zones[1:, 1:] != zones[:-1, 1:]) | (zones[1:, 1:] != zones[1:, :-1])
    if border.mean() < 0.2:  # or the borders would hide the colours
        rgba[1:, 1:][border] = _BORDER
    buffer = io.BytesIO()
    Image.fromarray(rgba).quantize(64).save(buffer, "PNG")
    return buffer.getvalue()


def _path(shape: shapely.Geometry) -> str:
    rings = (shapely.get_coordinates(ring) for ring in shapely.get_rings(shapely.get_parts(shape)))
    return "".join(f"M{' '.join(map(str, ring[:-1].round().astype(int).flat))}z" for ring in rings)
