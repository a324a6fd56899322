"""Shapes and cut lines drawn on the map, resolved to a true partitioning."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import shapely
from shapely import ops

from spatialfair_core.geometry.canvas import Canvas
from spatialfair_core.geometry.frame import Frame
from spatialfair_core.geometry.regions import OVERLAP_RULE, Regions, polygons_only

ELSEWHERE = "elsewhere"
DRAWING_RULE = (
    f"{OVERLAP_RULE} The ground outside every shape forms one partition, “{ELSEWHERE}”. A line "
    "cuts whatever it crosses, and runs on straight at both ends to the next border or the edge."
)

# A line that ends this share of the scene past a border was meant to end on it.
_OVERSHOOT = 0.03
_SMALLEST_PIECE = 0.5

Partition = tuple[str, shapely.Geometry]


def resolve_drawing(frame: Frame, name: str, features: Sequence[dict[str, Any]]) -> Regions:
    """Turn GeoJSON features in map coordinates into partitions that cover the whole frame."""
    drawn = [_to_pixels(Canvas(frame), feature["geometry"]) for feature in features]
    polygons = [shape for shape, is_line in drawn if not is_line]
    names = [f"Shape {number}" for number in range(1, len(polygons) + 1)]
    shapes = Regions.resolve(frame, name, names, polygons)
    rest = frame.outline.difference(shapely.union_all(shapes.shapes()))
    partitions = [*zip(shapes.partition_names, shapes.polygons, strict=True)]
    if rest.area >= _SMALLEST_PIECE:
        partitions.append((ELSEWHERE, rest))

    for line in (part for shape, is_line in drawn if is_line for part in shapely.get_parts(shape)):
        if line.length > 0:
            borders = shapely.union_all([shape.boundary for _, shape in partitions])
            blade = _extended(line, borders, frame)
            partitions = [
                (owner, piece) for owner, shape in partitions for piece in _cut(shape, blade)
            ]
    return Regions(frame, name, _numbered(partitions), tuple(shape for _, shape in partitions))


def inside_and_elsewhere(frame: Frame, name: str, shape: shapely.Geometry) -> Regions:
    """One shape in pixel space, and the rest of the frame."""
    return Regions.resolve(frame, name, [name, ELSEWHERE], [shape, frame.outline.difference(shape)])


def _to_pixels(canvas: Canvas, geometry: dict[str, Any]) -> tuple[shapely.Geometry, bool]:
    flat = shapely.transform(shapely.geometry.shape(geometry), canvas.to_plane)
    is_line = shapely.get_dimensions(flat) == 1
    corners = canvas.to_plane(canvas.bounds)
    size = np.ptp(corners, axis=0).max()
    # Clip first: far from the scene, its projection may not be defined.
    near = shapely.box(*corners.ravel()).buffer(size / 100, join_style="mitre")
    if is_line:
        flat = shapely.clip_by_rect(flat, *near.bounds)
    else:
        flat = polygons_only(np.array([flat]))[0].intersection(near)
    return shapely.transform(flat.segmentize(size / 40), canvas.plane_to_pixels), bool(is_line)


def _extended(
    line: shapely.LineString, borders: shapely.Geometry, frame: Frame
) -> shapely.LineString:
    reach = float(np.hypot(*frame.shape))
    for _ in range(2):
        points = shapely.get_coordinates(shapely.remove_repeated_points(line))
        end = shapely.Point(points[-1])
        last_stretch = ops.substring(line, max(line.length - _OVERSHOOT * reach, 0), line.length)
        if frame.outline.contains(end) and not last_stretch.crosses(borders):
            direction = (points[-1] - points[-2]) / np.linalg.norm(points[-1] - points[-2])
            ray = shapely.LineString([points[-1], points[-1] + 2 * reach * direction])
            distance = end.distance(ray.intersection(borders))
            points = np.vstack([points, points[-1] + (distance + 1e-3) * direction])
        line = shapely.LineString(points[::-1])
    return line


def _cut(shape: shapely.Geometry, blade: shapely.LineString) -> list[shapely.Geometry]:
    """The pieces that the blade separates. Slivers and uncut islands join the nearest piece."""
    pieces, leftovers = [], []
    for part in shapely.get_parts(shape):
        faces = shapely.get_parts(shapely.polygonize([part.boundary.union(blade)]))
        faces = faces[shapely.contains(part, shapely.point_on_surface(faces))]
        large = shapely.area(faces) >= _SMALLEST_PIECE
        if large.sum() > 1:
            pieces += list(faces[large])
            leftovers += list(faces[~large])
        else:
            leftovers.append(part)
    if not pieces:
        return [shape]
    for leftover in leftovers:
        nearest = int(shapely.distance(leftover, pieces).argmin())
        pieces[nearest] = pieces[nearest].union(leftover)
    return sorted(pieces, key=lambda piece: piece.centroid.x + piece.centroid.y)


def _numbered(partitions: list[Partition]) -> tuple[str, ...]:
    owners = [owner for owner, _ in partitions]
    names = []
    for index, owner in enumerate(owners):
        number = owners[: index + 1].count(owner)
        piece = f"Area {number}" if owner == ELSEWHERE else f"{owner}.{number}"
        names.append(owner if owners.count(owner) == 1 else piece)
    return tuple(names)
