"""The pixel grid that a scene lives on, and its place on Earth.

Geometry inside the library is in pixel space: x is the column and y the row, counted from the
outer corner of the first pixel.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pyproj
import shapely
from affine import Affine
from rasterio.crs import CRS

from spatialfair_core.errors import InputError

LONLAT = "OGC:CRS84"
# Stands in where GDAL needs a CRS and a raster has none.
PLANE = CRS.from_wkt('LOCAL_CS["plane",UNIT["metre",1]]')
MAX_PIXELS = 500_000_000
STRIP_VALUES = 2**24
TILE_SIZE = 256

_MESH = 128

Window = tuple[tuple[int, int], tuple[int, int]]


@dataclass(frozen=True)
class Frame:
    """A raster's size, transform and CRS. With no CRS it is a plain pixel map."""

    height: int
    width: int
    transform: Affine = Affine.identity()  # noqa: RUF009 - immutable
    crs: CRS | None = None

    @property
    def shape(self) -> tuple[int, int]:
        return self.height, self.width

    @property
    def all_rows(self) -> slice:
        return slice(0, self.height)

    @property
    def outline(self) -> shapely.Polygon:
        return shapely.box(0, 0, self.width, self.height)

    def check_fits_in_memory(self, name: str) -> None:
        if self.height * self.width > MAX_PIXELS:
            size = f"{self.height:,} × {self.width:,}"
            cause = f"{name} has {size} pixels, and the limit is {MAX_PIXELS:,}."
            raise InputError(
                f"{cause} Clip it or, to score a finished map, use --no-noise-floor.",
                f"{cause} Clip it to the ground that you need.",
            )

    @property
    def positioned(self) -> bool:
        """Whether it has coordinates at all."""
        return self.crs is not None or not self.transform.is_identity

    @property
    def on_earth(self) -> bool:
        """False with no CRS, and for a local CRS that has no longitude and latitude."""
        return self.crs is not None and (self.crs.is_geographic or self.crs.is_projected)

    @property
    def crs_name(self) -> str:
        return pyproj.CRS(self.crs).name if self.crs else "no CRS"

    def strips(self, bands: int = 1, *, whole_tiles: bool = False) -> Iterator[slice]:
        """Row ranges that cover the frame, each small enough to hold `bands` layers of it.

        `whole_tiles` is for work that needs little memory beyond the strip itself.
        """
        rows = max(1, STRIP_VALUES // (self.width * max(bands, 8)))
        # Whole rows of tiles where that is affordable, or each tile is decoded several times.
        affordable = (16 if whole_tiles else 4) * rows >= TILE_SIZE
        rows = rows - rows % TILE_SIZE or (TILE_SIZE if affordable else rows)
        for start in range(0, self.height, rows):
            yield slice(start, min(start + rows, self.height))

    def window(self, rows: slice) -> Window:
        """A strip, as rasterio names it."""
        return (rows.start, rows.stop), (0, self.width)

    def to_own_coordinates(self, pixels: np.ndarray) -> np.ndarray:
        return np.column_stack(_apply(self.transform, pixels[:, 0], pixels[:, 1]))

    def to_world(self, pixels: np.ndarray) -> np.ndarray:
        """(n, 2) points to longitude and latitude or, off Earth, to the raster's coordinates.

        Longitudes stay continuous across the antimeridian, so they may pass ±180.
        """
        x, y = self.to_own_coordinates(pixels).T
        if self.on_earth:
            x, y = self._to_lonlat.transform(x, y)
            x = _unwrap(x, self.central_longitude)
        return np.column_stack([x, y])

    def from_world(self, points: np.ndarray, crs: str = LONLAT) -> np.ndarray:
        """The inverse of `to_world`, from any CRS. A point with no place in ours is infinite."""
        x, y = points[:, 0], points[:, 1]
        if self.crs is not None and self.on_earth:
            if crs == LONLAT:
                x, y = self._to_lonlat.transform(x, y, direction="INVERSE")
            else:
                x, y = _transformer(crs, self.crs).transform(x, y)
            if self.crs.is_geographic:
                x = _unwrap(x, self._centre[0])
        with np.errstate(invalid="ignore"):
            return np.column_stack(_apply(~self.transform, x, y))

    def hectares(self, rows: np.ndarray, cols: np.ndarray) -> np.ndarray:
        """The true area of these pixels on the ellipsoid, whatever the projection's distortion."""
        return self._hectare_mesh[rows * _MESH // self.height, cols * _MESH // self.width]

    @cached_property
    def _hectare_mesh(self) -> np.ndarray:
        corners = self.to_world(mesh(self.window(self.all_rows), _MESH + 1))
        equal_area = pyproj.Proj(proj="cea", ellps="WGS84", lon_0=self.central_longitude, over=True)
        x, y = np.reshape(equal_area(*corners.T), (2, _MESH + 1, -1))
        with np.errstate(invalid="ignore"):
            x1, y1 = x[1:, 1:] - x[:-1, :-1], y[1:, 1:] - y[:-1, :-1]
            x2, y2 = x[1:, :-1] - x[:-1, 1:], y[1:, :-1] - y[:-1, 1:]
            cells = np.nan_to_num(np.abs(x1 * y2 - x2 * y1) / 2, posinf=0)
        return cells / 10_000 * _MESH**2 / (self.height * self.width)

    @cached_property
    def world_bounds(self) -> np.ndarray:
        """[[west, south], [east, north]], as `to_world` gives them."""
        points = self.to_world(mesh(self.window(self.all_rows), 65))
        points = points[np.isfinite(points).all(axis=1)]
        return np.array([points.min(axis=0), points.max(axis=0)])

    @cached_property
    def central_longitude(self) -> float:
        return float(self._to_lonlat.transform(*self._centre)[0])

    @property
    def _centre(self) -> tuple[float, float]:
        return self.transform @ (self.width / 2, self.height / 2)

    @cached_property
    def _to_lonlat(self) -> pyproj.Transformer:
        return _transformer(self.crs, LONLAT)


@lru_cache(maxsize=16)
def _transformer(source: CRS | str | None, target: CRS | str) -> pyproj.Transformer:
    """Building one searches PROJ's database."""
    return pyproj.Transformer.from_crs(source, target, always_xy=True)


def mesh(window: Window, side: int) -> np.ndarray:
    """`side` × `side` evenly spaced points over a window, as (n, 2) in pixel space, row by row."""
    rows, cols = (np.linspace(start, stop, side) for start, stop in window)
    return np.stack(np.meshgrid(cols, rows), axis=-1).reshape(-1, 2)


def _apply(transform: Affine, x: Any, y: Any) -> tuple[Any, Any]:
    return transform @ (x, y)


def _unwrap(longitudes: np.ndarray, centre: float) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        return longitudes - 360 * np.round((longitudes - centre) / 360)
