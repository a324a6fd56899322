"""The flat plane on which the web map shows a frame."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely

from spatialfair_core.geometry.frame import Frame

_PIXEL_MAP_SIZE = 256
_MAX_LATITUDE = 85.05


@dataclass(frozen=True)
class Canvas:
    """Converts between pixel space, map coordinates and the map's flat plane.

    Map coordinates are what the browser reports: longitude and latitude, whose plane is Web
    Mercator, or for a frame that is not on Earth, scaled pixels with y pointing up.
    """

    frame: Frame

    def to_map(self, shapes: np.ndarray) -> np.ndarray:
        """Geometries from pixel space, with enough vertices to bend as the projection does."""
        dense = shapely.segmentize(shapes, max(self.frame.shape) / 40)
        return shapely.transform(dense, self._pixels_to_map)

    def to_plane(self, points: np.ndarray) -> np.ndarray:
        """(n, 2) map coordinates to the plane, where a line drawn on screen is straight."""
        if not self.frame.on_earth:
            return points
        latitudes = np.radians(points[:, 1].clip(-_MAX_LATITUDE, _MAX_LATITUDE))
        return np.column_stack([points[:, 0], np.degrees(np.arcsinh(np.tan(latitudes)))])

    def plane_to_pixels(self, points: np.ndarray) -> np.ndarray:
        if not self.frame.on_earth:
            return points / self._pixel_size
        latitudes = np.degrees(np.arctan(np.sinh(np.radians(points[:, 1]))))
        return self.frame.from_world(np.column_stack([points[:, 0], latitudes]))

    @cached_property
    def bounds(self) -> np.ndarray:
        """[[west, south], [east, north]] of the frame, in map coordinates."""
        if not self.frame.on_earth:
            return np.sort(np.array([[0, 0], self.frame.shape[::-1]]) * self._pixel_size, axis=0)
        return self.frame.world_bounds.clip([-np.inf, -_MAX_LATITUDE], [np.inf, _MAX_LATITUDE])

    @property
    def _pixel_size(self) -> np.ndarray:
        return np.array([1, -1]) * _PIXEL_MAP_SIZE / max(self.frame.shape)

    def _pixels_to_map(self, pixels: np.ndarray) -> np.ndarray:
        if not self.frame.on_earth:
            return pixels * self._pixel_size
        points = self.frame.to_world(pixels)
        points[:, 1] = points[:, 1].clip(-_MAX_LATITUDE, _MAX_LATITUDE)
        return points
