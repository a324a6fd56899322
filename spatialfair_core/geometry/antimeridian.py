"""Shapes in longitude and latitude, cut at the antimeridian and joined again."""

from typing import Any

import numpy as np
import shapely

_TURNS = (-360, 0, 360)
_WORLD = shapely.box(-180, -90, 180, 90)
_HAIR = 1e-9  # degrees


def wrapped(shape: shapely.Geometry, *, may_circle_pole: bool) -> shapely.Geometry:
    """Polygons within ±180, cut where they cross, as RFC 7946 asks.

    Where a projection `may_circle_pole`, a leap in longitude is a step across the far meridian.
    """
    longitudes = shapely.get_coordinates(shape)[:, 0]
    leaps = may_circle_pole and bool((np.abs(np.diff(longitudes)) > 180).any())
    if not leaps and (shape.is_empty or shapely.covers(_WORLD, shape.envelope)):
        return shape
    parts = []
    for polygon in shapely.get_parts(shape):
        shell, *holes = (_inside(ring, may_circle_pole) for ring in shapely.get_rings(polygon))
        parts.append(shell.difference(shapely.union_all(holes)))
    return shapely.union_all(parts)


def gathered(shapes: np.ndarray, near: shapely.Polygon, centre: float) -> np.ndarray:
    """What lies `near`, in longitudes that run on without a break around `centre`."""
    near = near.intersection(shapely.box(centre - 180 + _HAIR, -90, centre + 180 - _HAIR, 90))
    crossing = ~shapely.contains(near, shapes)
    pieces = [shapely.intersection(_turned(shapes[crossing], turn), near) for turn in _TURNS]
    shapes = shapes.copy()
    shapes[crossing] = shapely.union_all(pieces, axis=0)
    return shapes


def _inside(ring: shapely.LinearRing, may_circle_pole: bool) -> shapely.Geometry:
    points = shapely.get_coordinates(ring)
    if may_circle_pole:
        points[:, 0] = np.unwrap(points[:, 0], period=360)
        if abs(points[-1, 0] - points[0, 0]) > 180:
            pole = np.copysign(90, points[:, 1].mean())
            points = np.vstack([points, [points[-1, 0], pole], [points[0, 0], pole]])
    area = shapely.make_valid(shapely.Polygon(points), method="structure", keep_collapsed=False)
    pieces = shapely.get_parts([_turned(area, turn).intersection(_WORLD) for turn in _TURNS])
    return shapely.union_all(pieces[shapely.area(pieces) > 0])


def _turned(shapes: Any, degrees: int) -> Any:
    return shapely.transform(shapes, lambda points: points + np.array([degrees, 0]))
