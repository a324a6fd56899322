"""Partitionings to and from GeoJSON and zone rasters."""

import json
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pyproj
import shapely

from spatialfair_core.errors import InputError
from spatialfair_core.partitionings.partitioning import OUTSIDE, Partitioning
from spatialfair_core.partitionings.regions import Regions, polygons_only
from spatialfair_core.scenes.canvas import Canvas
from spatialfair_core.scenes.frame import LONLAT, Frame
from spatialfair_core.scenes.rasters import read_strips

RASTER_SUFFIXES = (".tif", ".tiff")


def read_borders(file: str | PathLike[str], frame: Frame, name: str | None = None) -> Regions:
    """Read polygons or a zone raster. The study area is the ground that they cover."""
    path = Path(file).expanduser()
    if not path.is_file():
        raise InputError(f"{path}: there is no such file. Check the path.")
    reader = _read_zone_raster if path.suffix.lower() in RASTER_SUFFIXES else _read_geojson
    regions = reader(path, frame, name or path.stem)
    if not regions.partition_names:
        raise InputError(
            f"{path.name} has no area that overlaps the scene. Check that it shows the same "
            "place, and that its CRS is stated (GeoJSON without one is longitude, latitude)."
        )
    if len(regions.partition_names) == 1:
        raise InputError(
            f"{path.name} has only one area on the scene, and a partitioning needs two or more "
            "to compare. Use a file with one feature or zone for each district."
        )
    return regions


def to_geojson(partitionings: Sequence[Partitioning]) -> str:
    """One feature a partition, in longitude and latitude or, with no CRS, raster coordinates."""
    features = []
    for partitioning in partitionings:
        frame = partitioning.frame
        dense = shapely.segmentize(partitioning.shapes(), max(frame.shape) / 100)
        shapes = shapely.orient_polygons(shapely.transform(dense, frame.to_world))
        features += [
            {
                "type": "Feature",
                "properties": {"name": name, "partitioning": partitioning.name},
                "geometry": shape.__geo_interface__,
            }
            for name, shape in zip(partitioning.partition_names, shapes, strict=True)
        ]
    return json.dumps({"type": "FeatureCollection", "features": features}, ensure_ascii=False)


def _read_zone_raster(path: Path, frame: Frame, name: str) -> Regions:
    strips = read_strips(path, frame, list(frame.strips()), categorical=True)
    values = np.concatenate([strip[0] for strip in strips])
    inside = np.isfinite(values) & (values != 0)
    found, positions = np.unique(values[inside], return_inverse=True)
    if (found % 1).any():
        raise InputError(f"{path.name} holds fractions. Use one whole number for each zone.")
    zones = np.full(frame.shape, OUTSIDE, np.int32)
    zones[inside] = positions
    return Regions.from_zones(frame, name, [f"{value:.0f}" for value in found], zones)


def _read_geojson(path: Path, frame: Frame, name: str) -> Regions:
    try:
        document = json.loads(path.read_bytes())
        features = document.get("features", [document])
        features = [feature for feature in features if feature["geometry"]]
        shapes = np.array([shapely.geometry.shape(f["geometry"]) for f in features], object)
        properties = [dict(feature.get("properties") or {}) for feature in features]
        crs = (document.get("crs") or {}).get("properties", {}).get("name", LONLAT)
        pyproj.CRS(crs)
    except (ValueError, KeyError, TypeError, AttributeError, shapely.errors.ShapelyError) as error:
        raise InputError(
            f"{path.name} is not GeoJSON that can be read. Export it as a GeoJSON feature "
            "collection of polygons."
        ) from error
    except pyproj.exceptions.CRSError as error:
        raise InputError(f"{path.name} names an unknown CRS. Export it in EPSG:4326.") from error
    if not (shapely.get_dimensions(shapes) == 2).any():
        raise InputError(f"{path.name} holds no polygons. Use areas, not points or lines.")
    return Regions.resolve(frame, name, _names(properties), list(_on_frame(shapes, crs, frame)))


def _on_frame(shapes: np.ndarray, crs: str, frame: Frame) -> np.ndarray:
    """Geometries in pixel space, cut to the frame's surroundings where its CRS is defined."""
    shapes = polygons_only(shapely.force_2d(shapes))
    bounds = Canvas(frame).bounds.ravel()
    if not frame.on_earth:
        return shapely.transform(shapes, frame.from_world)
    west, south, east, north = bounds
    margin = max(east - west, north - south) / 100
    if not pyproj.CRS(crs).is_geographic:
        to_file = pyproj.Transformer.from_crs(LONLAT, crs, always_xy=True)
        west, south, east, north = to_file.transform_bounds(west, south, east, north)
        margin = max(east - west, north - south) / 100
        turns = [0]
    else:
        turns = [-360, 0, 360]  # a scene across the antimeridian has ground on both sides of it
    near = shapely.union_all(
        [
            shapely.box(west - margin + turn, south - margin, east + margin + turn, north + margin)
            for turn in turns
        ]
    )
    if not np.isfinite(margin):
        return np.array([], object)
    dense = shapely.segmentize(shapely.intersection(shapes, near), margin)
    return shapely.transform(dense, lambda points: frame.from_world(points, crs))


def _names(properties: list[dict[str, Any]]) -> list[str]:
    """Values of the property called "name", else of the first that tells the features apart."""
    columns = {
        key: [str(row[key]).strip() for row in properties]
        for key in properties[0]
        if all(row.get(key) is not None for row in properties)
    }
    named = [key for key in columns if key.strip().casefold() == "name"]
    unique = [key for key, values in columns.items() if len(set(values)) == len(values)]
    unique.sort(key=lambda key: not isinstance(properties[0][key], str))
    for key in named + unique:
        return columns[key]
    return [f"Area {number}" for number in range(1, len(properties) + 1)]
