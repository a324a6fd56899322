"""Partitionings of any shape."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import shapely
from affine import Affine
from rasterio import features

from spatialfair_core.errors import InputError
from spatialfair_core.geometry.frame import Frame
from spatialfair_core.geometry.partitioning import MAX_PARTITIONS, OUTSIDE
from spatialfair_core.names import distinct_names

OVERLAP_RULE = "Where shapes overlap, the smaller one keeps the overlap."
_SLIVER_AREA = 1e-6
_POINT_COST = 300  # pixels that can be rasterised in the time that one is looked up
_KEPT_PIXELS = 50_000_000  # larger frames are rasterised strip by strip, each time


@dataclass(frozen=True)
class Regions:
    """Polygons in pixel space that do not overlap. A pixel belongs where its centre lies."""

    frame: Frame
    name: str
    partition_names: tuple[str, ...]
    polygons: tuple[shapely.Geometry, ...]
    searched: str | None = None

    def __hash__(self) -> int:
        return hash((self.name, self.partition_names))  # hashing polygons is slow

    @classmethod
    def resolve(
        cls, frame: Frame, name: str, names: Sequence[str], shapes: Sequence[shapely.Geometry]
    ) -> Self:
        """Repair and clip `shapes`, settle overlaps by OVERLAP_RULE, and drop what is empty."""
        _check_count(name, len(shapes))
        whole = polygons_only(np.array(shapes, object))
        rank = np.argsort(np.argsort(shapely.area(whole), kind="stable"))
        clipped = polygons_only(shapely.intersection(whole, frame.outline))
        tree = shapely.STRtree(clipped)
        larger, smaller = np.hstack([tree.query(clipped, p) for p in ("overlaps", "contains")])
        loses = rank[smaller] < rank[larger]
        resolved = clipped.copy()
        for loser, winner in zip(larger[loses], smaller[loses], strict=True):
            resolved[loser] = resolved[loser].difference(clipped[winner])
        kept = np.flatnonzero(shapely.area(resolved) > _SLIVER_AREA)
        kept_names = distinct_names(names[index] for index in kept.tolist())
        return cls(frame, name, tuple(kept_names), tuple(resolved[kept]))

    @classmethod
    def from_zones(cls, frame: Frame, name: str, names: Sequence[str], zones: np.ndarray) -> Self:
        """Trace a (height, width) array of positions in `names`, or OUTSIDE."""
        _check_count(name, len(names))
        pieces: dict[int, list[shapely.Geometry]] = {}
        for outline, zone in features.shapes(zones.astype(np.int16), mask=zones != OUTSIDE):
            pieces.setdefault(int(zone), []).append(shapely.geometry.shape(outline))
        found = sorted(pieces)
        polygons = tuple(shapely.multipolygons(pieces[zone]) for zone in found)
        return cls(frame, name, tuple(names[zone] for zone in found), polygons)

    def zones(self, rows: np.ndarray, cols: np.ndarray) -> np.ndarray:
        if self.frame.height * self.frame.width <= _KEPT_PIXELS:
            return self._raster[rows, cols]
        rows, cols = np.broadcast_arrays(rows, cols)
        if not rows.size or rows.size * _POINT_COST < (np.ptp(rows) + 1) * self.frame.width:
            return self._look_up(rows, cols)
        zones, first, last = np.empty(rows.shape, np.int16), rows.min(), rows.max()
        for strip in self.frame.strips():
            if strip.start <= last and first < strip.stop:
                within = (rows >= strip.start) & (rows < strip.stop)
                zones[within] = self._burn(strip)[rows[within] - strip.start, cols[within]]
        return zones

    def shapes(self) -> np.ndarray:
        return np.array(self.polygons, object)

    def named(self, name: str) -> Self:
        return replace(self, name=name)

    def record(self) -> dict[str, Any]:
        partitions = [
            {"name": name, "geometry": polygon.__geo_interface__}
            for name, polygon in zip(self.partition_names, self.polygons, strict=True)
        ]
        return {
            "kind": "regions",
            "name": self.name,
            "searched": self.searched,
            "partitions": partitions,
        }

    @cached_property
    def _raster(self) -> np.ndarray:
        return self._burn(self.frame.all_rows)

    def _look_up(self, rows: np.ndarray, cols: np.ndarray) -> np.ndarray:
        centres = shapely.points(cols.ravel() + 0.5, rows.ravel() + 0.5)
        zone, point = shapely.STRtree(centres).query(self.shapes(), "intersects")
        zones = np.full(rows.size, OUTSIDE, np.int16)
        zones[point] = zone
        return zones.reshape(rows.shape)

    def _burn(self, rows: slice) -> np.ndarray:
        raster = np.full((rows.stop - rows.start, self.frame.width), OUTSIDE, np.int16)
        _, tops, _, bottoms = shapely.bounds(self.shapes()).T
        near = np.flatnonzero((tops <= rows.stop) & (bottoms >= rows.start)).tolist()
        if near:
            numbered = [(self.polygons[zone], zone) for zone in near]
            features.rasterize(numbered, out=raster, transform=Affine.translation(0, rows.start))
        return raster


def polygons_only(shapes: np.ndarray) -> np.ndarray:
    """Valid polygons from anything: rings are mended, and stray lines and points dropped."""
    mended = shapely.make_valid(shapes, method="structure", keep_collapsed=False)
    kinds = shapely.get_type_id(mended)
    for index in np.flatnonzero((kinds != 3) & (kinds != 6)):  # not Polygon or MultiPolygon
        parts = shapely.get_parts(mended[index])
        areas = parts[shapely.get_dimensions(parts) == 2]
        mended[index] = shapely.union_all(areas) if len(areas) else shapely.Polygon()
    return mended


def _check_count(name: str, count: int) -> None:
    if count > MAX_PARTITIONS:
        raise InputError(
            f"{name} has {count:,} partitions, and the limit is {MAX_PARTITIONS:,}. "
            "Merge them into larger ones."
        )
