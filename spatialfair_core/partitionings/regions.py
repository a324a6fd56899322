"""Partitionings of any shape."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import shapely
from affine import Affine
from rasterio import features

from spatialfair_core.errors import InputError
from spatialfair_core.names import distinct_names
from spatialfair_core.partitionings.partitioning import MAX_PARTITIONS, OUTSIDE
from spatialfair_core.scenes.frame import Frame

OVERLAP_RULE = "Where shapes overlap, the smaller one keeps the overlap."
_SLIVER_AREA = 1e-6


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
        return self._raster[rows, cols]

    def shapes(self) -> np.ndarray:
        return np.array(self.polygons, object)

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
        raster = np.full(self.frame.shape, OUTSIDE, np.int16)
        if self.polygons:
            numbered = [(polygon, zone) for zone, polygon in enumerate(self.polygons)]
            features.rasterize(numbered, out=raster, transform=Affine.identity())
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
