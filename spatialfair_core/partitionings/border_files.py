"""Partitionings to and from files of polygons and zone rasters."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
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
from spatialfair_core.scenes.rasters import create_geotiff, open_raster, read_strips
from spatialfair_core.scenes.scene import StrPath
from spatialfair_core.scenes.vectors import read_features

RASTER_SUFFIXES = (".tif", ".tiff")
SEARCHED = "searched_on"


def read_borders(
    file: StrPath, frame: Frame, name: str | None = None, *, column: str | None = None
) -> Regions:
    """Read polygons or a zone raster. The study area is the ground that they cover.

    Polygons with the same value in `column` form one partition, which it names.
    """
    path = Path(file).expanduser()
    if not path.is_file():
        raise InputError(f"{path}: there is no such file. Check the path.")
    if path.suffix.lower() in RASTER_SUFFIXES:
        regions = _read_zone_raster(path, frame, name or path.stem)
    else:
        regions = _read_polygons(
            path, frame, name or " by ".join(filter(None, [path.stem, column])), column
        )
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


def border_columns(path: Path) -> list[str]:
    """The columns that polygons could be named or merged by."""
    return [] if path.suffix.lower() in RASTER_SUFFIXES else list(read_features(path).columns)


def to_geojson(partitioning: Partitioning, properties: Sequence[Mapping[str, Any]] = ()) -> str:
    """One feature a partition, in longitude and latitude or, with no CRS, raster coordinates."""
    frame, names = partitioning.frame, partitioning.partition_names
    dense = shapely.segmentize(partitioning.shapes(), max(frame.shape) / 100)
    shapes = shapely.orient_polygons(shapely.transform(dense, frame.to_world))
    origin = {SEARCHED: partitioning.searched} if partitioning.searched else {}
    features = [
        {
            "type": "Feature",
            "properties": {"name": name, **origin, **extra},
            "geometry": shape.__geo_interface__,
        }
        for name, shape, extra in zip(names, shapes, properties or [{}] * len(names), strict=True)
    ]
    return json.dumps({"type": "FeatureCollection", "features": features}, ensure_ascii=False)


def write_borders(file: StrPath, partitioning: Partitioning) -> None:
    """GeoJSON or, for a name that ends in .tif, zones from 1 with 0 outside."""
    path = Path(file).expanduser()
    if path.suffix.lower() not in RASTER_SUFFIXES:
        path.write_text(to_geojson(partitioning), encoding="utf-8")
        return
    frame = partitioning.frame
    with create_geotiff(path, frame, dtype="uint16", nodata=0) as out:
        zones = partitioning.zones(*np.ogrid[: frame.height, : frame.width])
        out.write((zones - OUTSIDE).astype("uint16"), 1)
        if partitioning.searched:
            out.update_tags(**{SEARCHED: partitioning.searched})


def _read_zone_raster(path: Path, frame: Frame, name: str) -> Regions:
    strips = read_strips(path, frame, list(frame.strips()), categorical=True)
    values = np.concatenate([strip[0] for strip in strips])
    inside = np.isfinite(values) & (values != 0)
    found, positions = np.unique(values[inside], return_inverse=True)
    if (found % 1).any():
        raise InputError(f"{path.name} holds fractions. Use one whole number for each zone.")
    zones = np.full(frame.shape, OUTSIDE, np.int32)
    zones[inside] = positions
    regions = Regions.from_zones(frame, name, [f"{value:.0f}" for value in found], zones)
    with open_raster(path) as dataset:
        return replace(regions, searched=dataset.tags().get(SEARCHED))


def _read_polygons(path: Path, frame: Frame, name: str, column: str | None) -> Regions:
    features = read_features(path)
    if not (shapely.get_dimensions(features.shapes) == 2).any():
        raise InputError(f"{path.name} holds no polygons. Use areas, not points or lines.")
    shapes = polygons_only(shapely.force_2d(features.shapes))
    # With no CRS, coordinates that cannot be degrees are taken to be in the scene's own.
    in_degrees = np.abs(shapely.total_bounds(shapes)).max() <= 360
    shapes = _on_frame(shapes, features.crs or (LONLAT if in_degrees else str(frame.crs)), frame)
    if column is None:
        names = _names(features.columns, len(shapes))
    elif column in features.columns:
        values = np.array([_as_name(value) for value in features.columns[column]])
        names = sorted(
            set(values.tolist()),
            key=lambda each: (len(each), each) if each.isdigit() else (0, each),
        )
        shapes = np.array(
            [shapely.union_all(polygons_only(shapes[values == each])) for each in names]
        )
    else:
        raise InputError(
            f"{path.name} has no column {column}. It has {', '.join(features.columns)}."
        )
    searched = features.columns.get(SEARCHED, [None])[0]
    return replace(
        Regions.resolve(frame, name, names, list(shapes)), searched=searched and str(searched)
    )


def _on_frame(shapes: np.ndarray, crs: str, frame: Frame) -> np.ndarray:
    """Geometries in pixel space, cut first to the frame's surroundings, where its CRS holds."""
    if not frame.on_earth:
        return shapely.transform(shapes, frame.from_world)
    bounds, turns = Canvas(frame).bounds.ravel(), [-360, 0, 360]  # for the antimeridian
    if not pyproj.CRS(crs).is_geographic:
        to_file = pyproj.Transformer.from_crs(LONLAT, crs, always_xy=True)
        bounds, turns = np.array(to_file.transform_bounds(*bounds)), [0]
    if not np.isfinite(bounds).all():
        return np.full(len(shapes), shapely.Polygon())
    margin = (bounds[2:] - bounds[:2]).max() / 100
    boxes = [shapely.box(*(bounds + np.array([turn, 0, turn, 0]))).buffer(margin) for turn in turns]
    near = polygons_only(shapely.intersection(shapes, shapely.union_all(boxes)))
    return shapely.transform(shapely.segmentize(near, margin), lambda xy: frame.from_world(xy, crs))


def _names(columns: dict[str, list[Any]], count: int) -> list[str]:
    """The column called "name", else the best of those that tell the features apart."""

    def preference(key: str) -> tuple[bool, ...]:
        words = isinstance(columns[key][0], str) and not columns[key][0].isdigit()
        return key.strip().casefold() == "name", "name" in key.casefold(), words

    usable = [
        key
        for key, values in columns.items()
        if None not in values and (preference(key)[0] or len(set(map(str, values))) == count)
    ]
    if not usable:
        return [f"Area {number}" for number in range(1, count + 1)]
    return [_as_name(value) for value in columns[max(usable, key=preference)]]


def _as_name(value: Any) -> str:
    whole = isinstance(value, float) and value.is_integer()
    return "(blank)" if value is None else str(int(value) if whole else value).strip()
